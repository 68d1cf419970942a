# @package _global_
describe:
  patches: 336
  keyframes: 1.3
  crops: 2
objects:
  proposals: 0.6
  most: 3
  side: 224
  drift: 0.8
