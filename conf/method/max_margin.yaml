# Xu's thesis, chapter 4: one-against-all SVMs take turns with the exact assignment under the tags and hints.
_target_: coparse.labellers.thesis.max_margin.MaxMargin
cost: 4.0  # λ times the number of regions. More fits the labels closer, their errors too
rounds: 3  # the most turns
anchor: 1.0  # the first guess's weight whenever the regions are labelled again. 0 only starts from it
ilt: true  # predict an untagged video's tags before labelling it
transductive: true  # untagged videos join the learning
