"""The real daemon and model on a simulated rig, with a fast clock."""
