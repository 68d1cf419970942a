# A baseline, after Hartmann et al. (2012): linear SVMs, trained as if a video's tags held for all its regions.
_target_: coparse.labellers.baselines.svm.Svm
