"""A Labelling and a Description to full-size masks."""
