# Cut an object out of a picture, from a few strokes.
#
#   coparse cutout image=a.jpg strokes=a.png out=mask.png
#   coparse cutout image=a.jpg strokes=a.png out=hints/a.png pieces=2
#
# Draw on the object in green or white, and on the background in red or blue: on a transparent layer, on a plain
# ground or on a copy of the picture. A PNG of ids (1 object, 2 background) also serves.
defaults:
  - common
  - _self_

image: null  # the picture
strokes: null  # a picture of the same shape
out: null  # the mask, a PNG that is white on the object. mask.preview.jpg goes beside mask.png
pieces: null  # the most separate pieces, each with an object stroke. null is one, or euler if that is more
euler: null  # pieces minus holes: 1 is a solid piece, 0 a ring, 2 two solid pieces. null allows any holes
seconds: 5  # the search then stops, and keeps the best outline so far
device: auto  # or cpu, cuda, mps
precision: auto  # or fp32, bf16
