"""The service: capture on schedule, analyse, publish, and report on its own health."""
