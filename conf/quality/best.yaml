# @package _global_
describe:
  patches: 1728
  keyframes: 9
  crops: 24
