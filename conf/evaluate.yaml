# Score a run against true masks, and its objects too if an instances/ folder lies in the truth's folder or beside it.
#
#   coparse evaluate run=runs/mine truth=my/masks
#   coparse evaluate run=runs/suny dataset=suny24
defaults:
  - common
  - _self_

run: null  # the run's folder
truth: null  # masks laid out as <video>/<frame>.png, another run, or a corrected CVAT export
dataset: null  # or a data set's truth: suny24, msrc21, wild8
out: null  # a new JSON file for the scores
