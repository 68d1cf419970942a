# Label every pixel of some videos from their tags.
#
#   coparse infer                                              the demo
#   coparse infer videos=clips tags=tags.csv out=runs/mine     then open runs/mine/report.html
#   coparse infer videos=pond.mp4 'tags=[bird,water]' fps=5    the same tags for every video
#   coparse infer videos=clips 'labels=[person,horse,car]'     no tags: any of these may occur, or none
#   coparse infer videos=clips                                 nothing at all: look for common things
#   coparse infer videos=clips tags=tags.csv hints=hints       correct it with boxes or scribbles
#   coparse infer videos=new-clips model=runs/mine             label new videos, with no tags
#   coparse infer dataset=suny24 experiment=paper              the paper's settings, scored
#   coparse infer -m dataset=suny24 select.lam=0.5,1,2         a sweep
#
# tags.csv has a row for each video:
#
#   video,tags
#   pond.mp4,"bird, water, red kayak"
defaults:
  - common
  - settings
  - quality: balanced
  - method: coparse
  - experiment: null
  - logger: csv
  - _self_

videos: null  # a file, a folder of video files, frame folders and stills, or a [list] of files and frame folders
tags: null  # a table (CSV, xlsx, YAML, JSON), a [list] for all videos, or `folders` for the folders' names
out: null  # the run's folder. null is a new one under runs/
complete: null  # true: the tags name all that is seen, so every pixel gets one. null is false, except for a data set
hints: null  # boxes, scribbles, points or masks: LabelMe, COCO, label PNGs or a corrected CVAT export
labels: null  # a [list] of the labels, or a table that also fixes their ids, colours, aliases and descriptions
truth: null  # true masks to score against
model: null  # an earlier run, whose learning labels these videos, with its own networks, method and selection
groups: null  # with no tags: sort the regions into this many groups, by max_margin unless method=latent_crf
dataset: null  # suny24, msrc21 or wild8, under $COPARSE_DATA, in place of videos=
split: null  # msrc21's train, val or test

stride: 1  # label every n-th frame,
fps: null  # or this many a second
start: null  # seconds
end: null
stills: false  # true: a folder's images are unrelated pictures, not frames
ignore: null  # a mask image, or boxes such as [[0,0.9,1,1]], over timestamps and logos
video_column: video  # the headings in the tag table
tags_column: tags
report: true  # write report.html

hydra:
  sweep:
    dir: ${out}
    subdir: ${hydra.job.num}
