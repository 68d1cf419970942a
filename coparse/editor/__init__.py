"""Correct a run while looking at it."""
