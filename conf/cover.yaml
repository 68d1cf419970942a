# Estimate each label's cover, with a 95% interval, from points that you have checked.
#
#   coparse cover run=runs/mine out=figures group=site        from the points checked in `coparse review`
#   coparse cover run=runs/mine points=points.csv draw=300    write points to check elsewhere,
#   coparse cover run=runs/mine points=points.csv             and read them once they have labels
defaults:
  - common
  - _self_

run: null  # the run's folder
points: null  # a table of video, frame, x, y and label. null is points.csv in the run's folder
out: null  # a new folder for the tables and the plot. null only prints the estimates
group: null  # a column of the tag table, such as site
tags: null  # the table with that column. null is the run's own
draw: null  # add random points to the table until it has this many, and estimate nothing
seed: 0  # of those points
videos: null  # the folder that the run's videos have moved to, for their capture times
