"""Train the scene classifiers with Lightning."""
