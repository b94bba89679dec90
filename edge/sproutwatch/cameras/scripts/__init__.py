"""Programs that touch hardware. They import nothing of Sproutwatch, so any Python runs them."""
