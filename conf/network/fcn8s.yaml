# The VGG-16 FCN-8s of Long et al., from ImageNet weights, trained end to end. dinov2.yaml explains the fields.
backbone:
  _target_: coparse.networks.backbones.Fcn8sTrunk
frozen: false
hidden: 0
crop: 224
views: 0
epochs: 30
batch_size: 8
lr: 3e-4
trunk_lr: 3e-5
weight_decay: 0.01
balance: 0.5
object_weight: 1
