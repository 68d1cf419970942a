# @package _global_
describe:
  patches: 432
  keyframes: 2.5
  crops: 5
objects:
  proposals: 0.6
  most: 12
  side: 224
  drift: 0.6
