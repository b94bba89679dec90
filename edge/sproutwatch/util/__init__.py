"""Files, pictures, tables and times, with nothing of germination in them."""
