"""The counts, and the indices, that fewer visits to the same dishes would have given."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from sproutwatch.errors import SproutwatchError
from sproutwatch.germination.counting import grid_times
from sproutwatch.germination.indices import INDEX_NAMES, IndexValue, compute_index_rows

PAPER_INTERVALS_H = (6.0, 12.0, 24.0)
# Relative. Tables print their times rounded, as in 0.166667h.
TIME_TOLERANCE = 1e-5


@dataclass(frozen=True)
class IntervalEffect:
    """One index from all counts and from one count `every` so long, both ending at `until`."""

    index: str
    every: float
    until: float
    value: float | None
    coarse_value: float | None
    difference: float | None
    difference_percent: float | None


def cut_at(times: np.ndarray, counts: np.ndarray, until: float) -> tuple[np.ndarray, np.ndarray]:
    """The counts made up to and including `until`."""
    kept = times <= until * (1 + TIME_TOLERANCE)
    return times[kept], counts[..., kept]


def can_recount(times: np.ndarray, every: float) -> bool:
    """Whether a count was made at every multiple of `every`, and there is at least one."""
    if not len(times) or not 1 <= times[-1] * (1 + TIME_TOLERANCE) / every < len(times) + 1:
        return False
    grid, index = _visits(times, every)
    return bool(np.allclose(times[index], grid, rtol=TIME_TOLERANCE, atol=0))


def recount(times: np.ndarray, counts: np.ndarray, every: float) -> tuple[np.ndarray, np.ndarray]:
    """Counts at the multiples of `every`. It never interpolates: each must be among `times`."""
    if not can_recount(times, every):
        raise SproutwatchError(f"there is not a count at every multiple of {every:g}")
    grid, index = _visits(times, every)
    return grid, np.diff(counts.cumsum(axis=-1)[..., index], prepend=0)


def _visits(times: np.ndarray, every: float) -> tuple[np.ndarray, np.ndarray]:
    grid = grid_times(every, times[-1] * (1 + TIME_TOLERANCE))
    return grid, np.minimum(np.searchsorted(times, grid * (1 - TIME_TOLERANCE)), len(times) - 1)


def compare_intervals(
    times: ArrayLike,
    counts: ArrayLike,
    seeds: float,
    intervals: Sequence[float] = PAPER_INTERVALS_H,
) -> list[IntervalEffect]:
    """How far each index of one series would be off had it been counted at each of `intervals`.

    They are in the unit of `times`. One that the counts cannot give (`can_recount`) is left out.
    """
    matrix = np.asarray(counts, dtype=float)[None, :]
    return compare_interval_rows(np.asarray(times, dtype=float), matrix, [seeds], intervals)[0]


def compare_interval_rows(
    times: np.ndarray, counts: np.ndarray, seeds: ArrayLike, intervals: Sequence[float]
) -> list[list[IntervalEffect]]:
    """`compare_intervals` for each row of `counts`."""
    effects: list[list[IntervalEffect]] = [[] for _ in counts]
    for every in (every for every in intervals if can_recount(times, every)):
        grid, coarse_counts = recount(times, counts, every)
        # Both end together, or a shorter test would be taken for an effect of the interval.
        until = float(grid[-1])
        fine = compute_index_rows(*cut_at(times, counts, until), seeds)
        coarse = compute_index_rows(grid, coarse_counts, seeds)
        for found, fine_row, coarse_row in zip(effects, fine, coarse, strict=True):
            for name, value, coarse_value in zip(INDEX_NAMES, fine_row, coarse_row, strict=True):
                found.append(_effect(name, every, until, _single(value), _single(coarse_value)))
    return effects


def _single(value: IndexValue) -> float | None:
    """A peak time can be compared only where there is just one."""
    if isinstance(value, list):
        return value[0] if len(value) == 1 else None
    return value


def _effect(
    index: str, every: float, until: float, value: float | None, coarse: float | None
) -> IntervalEffect:
    difference = None if value is None or coarse is None else coarse - value
    percent = 100 * difference / value if value and difference is not None else None
    return IntervalEffect(index, every, until, value, coarse, difference, percent)
