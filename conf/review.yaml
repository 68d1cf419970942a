# Look at a run in the browser, click its mistakes, and see them mended.
#
#   coparse review run=runs/mine
#   coparse review run=runs/mine port=8765 browser=false      on a remote machine, for ssh -L
#
# Every action is kept at once in the run's edits/, as hints and tags that `infer` reads. In the page, ? lists the keys.
defaults:
  - common
  - _self_

run: null  # the run's folder
port: 0  # on 127.0.0.1. 0 is any that is free
browser: true  # open the page
edits: null  # the folder that keeps the edits. null is edits/ in the run's folder
videos: null  # the folder that the run's videos have moved to
hints: null  # where the hints that the run was given have moved to
device: null  # null is the run's own, as for the next two
precision: null
cache: null
backbone:  # a run that names code of its own runs it only if you name it again, as with model=
  _target_: null
method:
  _target_: null
