# A baseline, after Liu et al. (2014): each region's nearest neighbours vote for their videos' tags.
_target_: coparse.labellers.baselines.wild.Wild
