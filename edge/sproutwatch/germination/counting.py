"""Counts of newly germinated seeds on a grid of times, and the one rule that puts them there."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from sproutwatch.errors import SproutwatchError
from sproutwatch.util.times import UNIT_H, option_time, usual_step

# Ten minutes is not exact in hours, and must not slip into the next count.
ROUNDING_H = 1e-8
# A capture that is this late, and within this share of a step, was still taken on time.
_ON_TIME_H, _ON_TIME_STEPS = 1 / 60, 0.1
# Counts are evenly spaced if this share of their steps is the usual one.
_EVEN_SHARE = 0.75


@dataclass(frozen=True)
class CountSchedule:
    """When a reader wants the seeds counted. By default at every picture, to the end, in hours."""

    every_h: float | None = None
    until_h: float | None = None
    unit: str = "h"

    @classmethod
    def parse(cls, count_every: str | None, until: str | None, unit: str = "h") -> "CountSchedule":
        every_h = option_time("--count-every", count_every, "h") if count_every else None
        until_h = option_time("--until", until, "h") if until else None
        if every_h and until_h and until_h < every_h:
            raise SproutwatchError(f"--until {until} is before the first count, at {count_every}")
        return cls(every_h, until_h, unit)

    def times_h(self, own_times_h: np.ndarray) -> np.ndarray:
        """The counts to make of a dish whose pictures allow those at `own_times_h`."""
        end_h = min(own_times_h.max(initial=0), self.until_h or math.inf) + ROUNDING_H
        return (
            grid_times(self.every_h, end_h) if self.every_h else own_times_h[own_times_h <= end_h]
        )

    def in_unit(self, hours: float | None) -> float | None:
        return None if hours is None else round(hours / UNIT_H[self.unit], 12)


def grid_times(every_h: float, until_h: float) -> np.ndarray:
    """`every_h`, twice that and so on, up to and including `until_h`."""
    if not every_h > 0:
        raise ValueError(f"the counting interval must be positive, not {every_h}")
    steps = math.floor((until_h + ROUNDING_H) / every_h)
    return np.round(np.arange(1, steps + 1) * float(every_h), 12)


def on_time_h(step_h: float) -> float:
    """How far from its slot a picture may be taken, and still be that slot's."""
    return min(_ON_TIME_H, _ON_TIME_STEPS * step_h)


def even_step_h(times_h: np.ndarray) -> float | None:
    """The step between counts, or None if they have no one step."""
    step_h = usual_step(times_h.tolist())
    if step_h is None:
        return None
    usual = np.abs(np.diff(times_h) - step_h) <= on_time_h(step_h)
    return round(step_h, 9) if usual.mean() >= _EVEN_SHARE else None


def count_index(times_h: np.ndarray, onsets_h: ArrayLike, late_h: float = 0) -> np.ndarray:
    """Which count finds each onset: the first at or after it, or `len(times_h)` if none does.

    `late_h` is how long after a count's time its picture may have been taken.
    """
    return np.searchsorted(times_h, np.asarray(onsets_h, dtype=float) - late_h - ROUNDING_H)


def count_onsets(times_h: np.ndarray, onsets_h: ArrayLike) -> np.ndarray:
    """The seeds newly germinated at each time."""
    return np.bincount(count_index(times_h, onsets_h), minlength=len(times_h) + 1)[:-1]


def count_on_grid(
    onsets_h: Sequence[float], every_h: float, until_h: float
) -> tuple[np.ndarray, np.ndarray]:
    """The times of an even grid, and the seeds newly germinated at each."""
    times_h = grid_times(every_h, until_h)
    return times_h, count_onsets(times_h, onsets_h)


def checked_counts(
    times: ArrayLike, counts: ArrayLike, seeds: ArrayLike
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The series as float arrays, with a row of `counts` per dish, or a ValueError."""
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
