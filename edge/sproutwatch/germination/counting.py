"""Counts of newly germinated seeds on a grid of times."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

# In steps of the grid. Ten minutes is not exact in hours, and must not slip into the next step.
TOLERANCE_STEPS = 1e-6


def grid_times(every_h: float, until_h: float) -> np.ndarray:
    """`every_h`, twice that and so on, up to and including `until_h`."""
    if not every_h > 0:
        raise ValueError(f"the counting interval must be positive, not {every_h}")
    steps = math.floor(until_h / every_h + TOLERANCE_STEPS)
    return np.round(np.arange(1, steps + 1) * float(every_h), 12)


def count_on_grid(
    onsets_h: Sequence[float], every_h: float, until_h: float
) -> tuple[np.ndarray, np.ndarray]:
    """The grid's times and the seeds newly germinated at each.

    An onset counts at the first time at or after it; one after the last time is not counted.
    """
    times_h = grid_times(every_h, until_h)
    steps = np.maximum(np.ceil(np.asarray(onsets_h, dtype=float) / every_h - TOLERANCE_STEPS), 1)
    counted = steps[steps <= len(times_h)].astype(int)
    return times_h, np.bincount(counted - 1, minlength=len(times_h))


def checked_counts(
    times: ArrayLike, counts: ArrayLike, seeds: ArrayLike
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """As float arrays, with a row of `counts` per dish. Impossible series raise ValueError."""
    times, counts, seeds = (np.asarray(values, dtype=float) for values in (times, counts, seeds))
    if counts.shape != (len(seeds), len(times)):
        raise ValueError(f"expected {len(seeds)} × {len(times)} counts, not {counts.shape}")
    if not np.all(np.diff(times, prepend=0) > 0):
        raise ValueError("times must be positive and rising")
    if not np.all((counts >= 0) & (counts == np.round(counts))):
        raise ValueError("counts must be whole numbers, zero or more")
    if not np.all(counts.sum(axis=1) <= seeds):
        raise ValueError("more seeds germinated than were sown")
    return times, counts, seeds
