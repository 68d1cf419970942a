"""Correct a result from what was drawn: this object, and this kind."""
