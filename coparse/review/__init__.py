"""`coparse review`: the viewer on a live editor, served to this machine alone."""
