"""Reading rigs from a broker."""
