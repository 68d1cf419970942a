# A baseline, after Vezhnevets and Buhmann (2010): label the regions and train on those labels, in turn.
_target_: coparse.labellers.baselines.mil.Mil
