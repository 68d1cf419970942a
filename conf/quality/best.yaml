# @package _global_
describe:
  patches: 1728
  keyframes: 9
  crops: 24
objects:
  proposals: 3
  most: 100
  side: 448
  drift: 0.03
