# @package _global_
# The settings of Zhong, Tsai and Yang (2016).
defaults:
  - override /method: paper

text: false
describe:
  features: vgg
objects:
  find: false
supervoxels:
  neighbours: 26
  level: 15
select:
  objective: sum
  lam: 1.0
  n: 10
  sigma: 1.0
match:
  top: 5
  k: 15
paint:
  refine: false
