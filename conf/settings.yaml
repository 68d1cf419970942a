# How videos are described, labelled and painted. coparse.parse() reads its defaults from here too.
backbone:  # gives the features: any timm model by name, or your own class by _target_
  _target_: coparse.networks.backbones.TimmBackbone
  name: vit_small_patch14_reg4_dinov2.lvd142m
classifier: detailed  # generalized, or none
checkpoint: null  # a classifier from train.py, in place of the shipped one
text: true  # read the tags' names with SigLIP 2

describe:
  patches: 768  # in each keyframe. More resolve smaller things, and cost more
  keyframes: 3.6  # a second while the picture changes. A still scene gets fewer, and violent change more
  crops: 9  # the most that SigLIP sees of a span of up to 128 frames
  features: backbone  # or vgg: the paper's 448 values, on every frame

objects:
  find: true  # outline and track objects. false is several times as fast, and gives no instances
  detector: facebook/detr-resnet-50  # any that transformers loads, by name or folder. null proposes by saliency alone
  proposals: 1.2  # frames a second on which objects are sought
  most: 24  # detections in one frame
  side: 320  # the most pixels across SAM's view of a tracked object. A still picture's gets 1.4 times as many
  drift: 0.1  # SAM outlines an object again once flow has failed on this share of it. Less is finer, and costs more

supervoxels:
  neighbours: 6  # or 26
  level: null  # streamGBH's level, from 0. null merges until `regions` are left
  regions: 300  # the most in one frame
  chunk: 10

select:
  objective: coverage  # or sum: Eq. 1 as printed
  lam: 1.0  # λ: more prefers confident representatives to varied ones
  n: 10  # N: the most representatives for a tag
  sigma: 1.0  # σ: the cost of opening them
  pool: 10000  # the most regions that a tag chooses from

match:
  top: null  # match to this many of a tag's first representatives. null is all N
  k: 15  # K: with complete=true, a tag left with no supervoxel in its video takes up to this many

paint:
  refine: true  # find edges at the pixel level. false gives each supervoxel one label

seed: 0
device: auto  # or cpu, cuda, mps
precision: auto  # or fp32, bf16. auto is bf16 where the hardware has it
devices: 1  # processes on each machine, one for each GPU
num_nodes: 1
cache: null  # a folder. null is your user cache folder
cache_gb: 50  # past this, the videos used longest ago are dropped from the cache
