"""The methods of Xu's thesis."""
