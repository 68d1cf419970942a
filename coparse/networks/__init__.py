"""Backbones, classifiers and the text scorer: plain torch modules."""
