# @package _global_
describe:
  patches: 432
  keyframes: 2.5
  crops: 5
