"""The `measure` command: the number, size, shape and colour of the seeds in photos."""
