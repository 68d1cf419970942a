"""Hand a finished run to other tools."""
