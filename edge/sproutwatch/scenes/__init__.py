"""Synthetic dishes with exact labels, for the trainer and the simulated camera."""
