"""The run folder, scores, the report and exports."""
