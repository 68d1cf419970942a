"""Cut an object out of a picture from a few strokes: EulerSeg (Xu, Collins and Singh, 2013)."""
