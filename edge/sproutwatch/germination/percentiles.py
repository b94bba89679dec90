"""When a share of the seeds sown had germinated, read from the counts with no curve fitted."""

import numpy as np
from numpy.typing import ArrayLike

from sproutwatch.germination.counting import checked_counts

SOWN_SHARES = {"t10_sown": 0.1, "t50_sown": 0.5, "t90_sown": 0.9}


def sown_times(times: ArrayLike, counts: ArrayLike, seeds: float) -> dict[str, float | None]:
    """`t10_sown`, `t50_sown` and `t90_sown` of one series of newly germinated `counts`."""
    (row,) = sown_time_rows(times, np.asarray(counts, dtype=float)[None, :], [seeds])
    return dict(zip(SOWN_SHARES, row, strict=True))


def sown_time_rows(
    times: ArrayLike, counts: ArrayLike, seeds: ArrayLike
) -> list[list[float | None]]:
    """The same for each row of `counts`, in the order of `SOWN_SHARES`."""
    times, counts, seeds = checked_counts(times, counts, seeds)
    running = counts.cumsum(axis=1)
    found = np.column_stack(
        [time_to_reach(times, running, seeds * s) for s in SOWN_SHARES.values()]
    )
    plain = found.astype(object)
    plain[np.isnan(found)] = None
    return plain.tolist()


def time_to_reach(times: np.ndarray, running: np.ndarray, level: np.ndarray) -> np.ndarray:
    """When each row first reaches its level, interpolated from the count before.

    NaN where it never does, or had already at the first count: nothing says when it happened.
    """
    reached = (running < level[:, None] - 1e-9).sum(axis=1)
    (rows,) = np.nonzero((reached > 0) & (reached < len(times)))
    index = reached[rows]
    low, high = running[rows, index - 1], running[rows, index]
    found = np.full(len(level), np.nan)
    found[rows] = times[index - 1] + (level[rows] - low) / (high - low) * (
        times[index] - times[index - 1]
    )
    return found
