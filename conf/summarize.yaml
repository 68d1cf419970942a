# Summarise a long video in a few subshots, with or without gaze.
#
#   coparse summarize video=a.mp4 out=summary                            then open summary/storyboard.html
#   coparse summarize video=a.mp4 gaze=gaze_positions.csv out=summary    prefer what was looked at
#   coparse summarize video=a.mp4 out=summary count=24 blocks=8 per_block=3
defaults:
  - common
  - _self_

video: null  # a video file, or a folder of frames
out: null  # a folder for the storyboard, the short video, the times and the frames
gaze: null  # a Pupil Core or SMI BeGaze export, or a table with the columns frame, x and y

count: 12  # the most subshots
lam: 1.0  # λ: more prefers long fixations to variety
blocks: 4  # the timeline is cut into this many equal blocks,
per_block: null  # and each gives at most this many subshots. null is twice its even share

stride: 1  # look at every n-th frame,
fps: null  # or this many a second
start: null  # seconds
end: null
backbone:  # gives the features: any timm model by name, or your own class by _target_
  _target_: coparse.networks.backbones.TimmBackbone
  name: vit_small_patch14_reg4_dinov2.lvd142m
device: auto  # or cpu, cuda, mps
