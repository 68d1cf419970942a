# A baseline, after Siva et al. (2012): the distance from the nearest region of a video without the tag.
_target_: coparse.labellers.baselines.min.Min
