# Write a run's videos again, with labels or objects tinted, hidden or cut out.
#
#   coparse render run=runs/mine out=shown                                     every label in its colour
#   coparse render run=runs/mine effect=blur 'labels=[person]' out=hidden      then look at hidden/check.csv
#   coparse render run=runs/mine effect=fill 'objects=[3]' only=street out=hidden
#   coparse render run=runs/mine effect=cutout 'labels=[horse]' feather=2 out=horses
defaults:
  - common
  - _self_

run: null  # the run's folder
effect: overlay  # overlay, blur, fill or cutout
out: null  # a new folder
labels: null  # a [list] of labels. With neither this nor objects=, an overlay or a cutout takes them all
objects: null  # a [list] of ids from tracks.csv. Each video has its own
invert: false  # true: apply the effect to all but those
only: null  # a [list] of the videos to render. null is all
colour: null  # a name, #rrggbb or [r,g,b]. null is black for a fill, and each label's own for an overlay
opacity: 0.5  # of an overlay
grow: 0  # move the edges outwards by this many pixels
feather: 0  # soften the edges over this many pixels
safe: true  # a blur or fill also hides a margin, doubts and gaps in time. false follows the masks exactly
sound: true  # keep the sound
videos: null  # the folder that the run's videos have moved to
