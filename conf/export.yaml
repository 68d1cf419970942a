# Write a run's masks as a data set for another tool.
#
#   coparse export run=runs/mine format=cvat out=mine.zip
#   coparse export run=runs/mine format=yolo out=data/mine val=0.2 every=5
#   coparse export run=runs/mine format=mmseg out=mine val=0.2 every=5 min_confidence=0.7
#   coparse export run=runs/mine format=cvat out=doubts.zip least_confident=50
defaults:
  - common
  - _self_

run: null  # the run's folder
format: null  # cvat, coco, mmseg, yolo or mot
out: null  # a new folder, a .zip file, or for COCO's annotations alone a .json file
unlabelled: background  # or ignore
min_confidence: 0.0  # pixels, or in coco, yolo and mot whole objects, that are less probable than this are ignored
every: 1  # keep every n-th frame
least_confident: null  # keep only this many frames, those where a correction would mend most
val: 0.0  # the share of the videos that go to a validation set, chosen so that both sides have the most labels
images: true  # add the frames themselves
videos: null  # the folder that the run's videos have moved to
