"""Read and write videos, tags, masks and hints."""
