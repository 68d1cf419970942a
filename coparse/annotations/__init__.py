"""Read what people say about their videos: tags, legends, truth, hint files."""
