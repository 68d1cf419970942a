"""Estimate each label's cover from the masks and from points that were checked by eye."""
