"""Frames in, region ids out. No torch."""
