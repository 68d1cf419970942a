"""Regions and supervision in, a Labelling out. No I/O."""
