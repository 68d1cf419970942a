# Find what moves before a fixed camera.
#
#   coparse foreground video=a.mp4 out=masks              masks/<frame>.png is 255 where something moves
#   coparse foreground video=a.mp4 out=masks label=car    then give hints=masks/hints to `coparse infer`
defaults:
  - common
  - _self_

video: null  # a video file, or a folder of frames
out: null  # a folder for the masks, overlay.mp4 and preview.jpg
label: null  # the tag of what moves: also write hints for it
hint_every: 10  # on every n-th of the frames that are kept

rank: 5  # of the background. More follows more kinds of change in the light
lam: 0.33  # λ: more finds fainter things, and more noise
step: 0.002  # more lets what has stopped join the background sooner
pixels: 76800  # larger frames are worked on at this area, which is 320x240. More finds smaller things

stride: 1  # use every n-th frame,
fps: null  # or this many a second
start: null  # seconds
end: null
