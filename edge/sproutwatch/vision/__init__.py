"""From pixels to seeds: dishes, picture quality, the model, and tracking."""
