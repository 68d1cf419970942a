# A head on DINOv2. network.backbone.name= takes any other timm model.
backbone:
  _target_: coparse.networks.backbones.TimmBackbone
  name: vit_small_patch14_reg4_dinov2.lvd142m
frozen: true  # false fine-tunes the trunk
hidden: 256  # the width of the head's hidden layer; 0 makes it linear
crop: 336  # the side of a training crop, in pixels
views: 2  # a frozen trunk describes this many crops of each image once, for all epochs; 0 draws them afresh
epochs: 5
batch_size: 8  # on each device
lr: 5e-4
trunk_lr: 1e-5
weight_decay: 0.05
balance: 0.25  # a class weighs its share of the pixels to the power -balance
object_weight: 2  # a further factor for `object`; more turns unfamiliar things into objects, but widens them
