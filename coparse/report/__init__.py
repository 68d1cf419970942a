"""Show a finished run to people."""
