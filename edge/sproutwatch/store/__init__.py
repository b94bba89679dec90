"""SQLite and frame files. The store keeps evidence; conclusions are derived from it."""
