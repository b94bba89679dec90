"""The second opinion: a large pretrained network that judges close-ups of seeds."""
