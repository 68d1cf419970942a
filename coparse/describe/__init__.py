"""Choose keyframes, run the networks, pool onto regions and cache. Never sees the tags."""
