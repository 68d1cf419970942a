"""Videos and a few tags for each go in; a label for every pixel comes out."""
