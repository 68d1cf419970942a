"""Run the stages, from checked inputs to a run folder."""
