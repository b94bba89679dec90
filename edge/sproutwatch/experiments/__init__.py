"""What people do to an experiment: start, describe, review and audit it."""
