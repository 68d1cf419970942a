# Download the pretrained weights, for use with no network.
#
#   coparse fetch
defaults:
  - common
  - _self_

vgg: false  # true adds VGG-16, for experiment=paper and network=fcn8s
