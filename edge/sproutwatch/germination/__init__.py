"""Onsets, indices, fits and statistics: pure functions, no pixels."""
