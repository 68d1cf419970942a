# Text, the classifier and the other videos give a first guess, which each tag's representatives then correct.
_target_: coparse.labellers.coparsing.method.CoParsing
others: true  # use the evidence of which videos have a tag
matching: true  # select representatives and match to them
