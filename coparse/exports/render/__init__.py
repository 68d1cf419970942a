"""Render a run's videos with an effect on chosen labels or objects."""
