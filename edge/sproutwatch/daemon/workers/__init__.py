"""The daemon's jobs, each tried again for ever."""
