"""Read or write pixels: videos, pictures."""
