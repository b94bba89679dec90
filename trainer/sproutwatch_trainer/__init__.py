"""Training and exporting the models that Sproutwatch runs."""
