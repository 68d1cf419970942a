"""Turn what was drawn into constraints on the labels."""
