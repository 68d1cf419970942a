# Xu's thesis, chapter 3: a CRF over the classes that are present and the regions' hidden labels.
_target_: coparse.labellers.thesis.latent_crf.LatentCrf
cost: 20.0  # the weight of the loss against the weights' size. More fits the labels closer, their errors too
rounds: 2  # of fitting, then inferring the hidden labels again
anchor: 1.0  # the first guess's weight whenever the regions are labelled again. 0 only starts from it
