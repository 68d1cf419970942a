"""Turn a known layout into a Collection."""
