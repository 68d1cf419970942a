"""Find the objects in a span of frames, each with its track. Nothing here sees a tag."""
