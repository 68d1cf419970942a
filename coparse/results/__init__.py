"""The run folder, with its scores."""
