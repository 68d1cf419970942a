# A baseline, after Tang et al. (2013): regions of videos without a tag penalise their nearest region in those with it.
_target_: coparse.labellers.baselines.crane.Crane
