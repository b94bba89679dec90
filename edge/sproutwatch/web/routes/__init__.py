"""The page's JSON interface, a blueprint for each view."""
