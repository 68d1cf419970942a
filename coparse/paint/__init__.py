"""Turn a span's scores into full-size masks. Decides no labels."""
