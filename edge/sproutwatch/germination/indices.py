"""The 45 germination indices of R's germinationmetrics, each defined once, for many rows at once.

Times are in any one unit, and the indices come out in that unit. Inside this module NaN means
undefined; `compute_indices` and `compute_index_rows` turn it into None.
"""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from sproutwatch.germination.counting import checked_counts

IndexValue = float | list[float] | None


class _Counts:
    """What several indices share. Matrices have a row per dish and a column per time."""

    def __init__(self, times: np.ndarray, counts: np.ndarray, seeds: np.ndarray) -> None:
        self.times, self.new, self.seeds = times, counts, seeds
        self.end = times[-1]
        self.running = counts.cumsum(axis=1)
        self.total = self.running[:, -1]
        self.curve = 100 * self.running / seeds[:, None]
        self.percent = self.curve[:, -1]
        self.first = self.if_germinated(times[(counts > 0).argmax(axis=1)])
        self.last = self.if_germinated(times[(self.running >= self.total[:, None]).argmax(axis=1)])
        self.mean = (counts * times).sum(axis=1) / self.total
        # Rounding leaves a speck where all seeds share one time, and 1 / speck looks like a value.
        squares = (counts * (times - self.mean[:, None]) ** 2).sum(axis=1)
        self.squares = np.where(self.first == self.last, 0, squares)
        self.variance = self.squares / (self.total - 1)
        self.speed = (counts / times).sum(axis=1)
        self.curve_speed = self.curve / times
        self.peak_value = self.curve_speed.max(axis=1)
        self.timson = self.curve.sum(axis=1)
        self.time_left = (counts * (self.end - times)).sum(axis=1)
        self.counts_left = self.if_germinated(self.running[:, :-1].sum(axis=1))
        self.t50_coolbear = self.time_of((self.total + 1) / 2)
        self.t50_farooq = self.time_of(self.total / 2)

    def if_germinated(self, values: np.ndarray) -> np.ndarray:
        return np.where(self.total > 0, values, np.nan)

    def time_of(self, level: np.ndarray) -> np.ndarray:
        """When `level` is reached, interpolated between the running counts below and above it."""
        below = (self.running < level[:, None]).sum(axis=1) - 1
        above = (self.running <= level[:, None]).sum(axis=1)
        bracketed = (below >= 0) & (above < len(self.times))
        above = np.minimum(above, len(self.times) - 1)
        rows = np.arange(len(level))
        low, high = self.running[rows, below], self.running[rows, above]
        span = self.times[above] - self.times[below]
        return np.where(bracketed, self.times[below] + (level - low) * span / (high - low), np.nan)


def _peak_times(c: _Counts) -> np.ndarray:
    """A matrix, since peaks can tie: the time at each peak and NaN elsewhere."""
    return np.where((c.new == c.new.max(axis=1, keepdims=True)) & (c.new > 0), c.times, np.nan)


def _czabator(c: _Counts) -> np.ndarray:
    return c.if_germinated(c.peak_value * c.percent / c.end)


def _djavanshir_pourbeik(c: _Counts, counted: np.ndarray) -> np.ndarray:
    """The germination value. `counted` marks the times that enter the running mean of speeds."""
    mean_speed = c.curve_speed.cumsum(axis=1) / np.maximum(counted.cumsum(axis=-1), 1)
    return c.if_germinated((mean_speed * c.curve / 10).max(axis=1))


def _uncertainty(c: _Counts) -> np.ndarray:
    total = c.total[:, None]
    return (c.new / total * np.log2(total / np.maximum(c.new, 1))).sum(axis=1)


_FORMULAS: dict[str, Callable[[_Counts], np.ndarray]] = {
    "germ_percent": lambda c: c.percent,
    "peak_germ_percent": lambda c: 100 * c.new.max(axis=1) / c.seeds,
    "first_germ_time": lambda c: c.first,
    "last_germ_time": lambda c: c.last,
    "time_spread_germ": lambda c: c.last - c.first,
    "peak_germ_time": _peak_times,
    "t50_coolbear": lambda c: c.t50_coolbear,
    "t50_farooq": lambda c: c.t50_farooq,
    "mean_germ_time": lambda c: c.mean,
    "var_germ_time": lambda c: c.variance,
    "se_germ_time": lambda c: np.sqrt(c.variance / c.total),
    "cv_germ_time": lambda c: np.sqrt(c.variance) / c.mean,
    "mean_germ_rate": lambda c: 1 / c.mean,
    "var_germ_rate": lambda c: c.variance / c.mean**4,
    "se_germ_rate": lambda c: np.sqrt(c.variance / c.mean**4 / c.total),
    "cvg": lambda c: 100 / c.mean,
    "germ_rate_recip_coolbear": lambda c: 1 / c.t50_coolbear,
    "germ_rate_recip_farooq": lambda c: 1 / c.t50_farooq,
    "germ_speed_count": lambda c: c.speed,
    "germ_speed_percent": lambda c: 100 * c.speed / c.seeds,
    "germ_speed_accumulated_count": lambda c: (c.running / c.times).sum(axis=1),
    "germ_speed_accumulated_percent": lambda c: c.curve_speed.sum(axis=1),
    "germ_speed_corrected_normal": lambda c: c.speed / c.total,
    "germ_speed_corrected_accumulated": lambda c: c.curve_speed.sum(axis=1) / c.percent,
    "weight_germ_percent": lambda c: c.timson / len(c.times),
    "mean_germ_percent": lambda c: c.percent / c.end,
    "mean_germ_number": lambda c: c.total / c.end,
    "timsons_index": lambda c: c.timson,
    "timsons_index_labouriau": lambda c: c.timson / c.percent,
    "timsons_index_khan_ungar": lambda c: c.timson / c.end,
    "germ_rate_george": lambda c: c.running.sum(axis=1),
    "germ_index": lambda c: c.time_left / c.seeds,
    "germ_index_mod": lambda c: c.time_left / c.total,
    "emergence_rate_index_sg": lambda c: c.counts_left,
    "emergence_rate_index_sg_mod": lambda c: c.counts_left / c.total,
    "emergence_rate_index_bilbro_wanjura": lambda c: c.total / c.mean,
    "emergence_rate_index_fakorede": lambda c: c.mean / (c.percent / 100),
    "peak_value": lambda c: c.peak_value,
    "germ_value_czabator": _czabator,
    "germ_value_czabator_mod": _czabator,
    "germ_value_dp": lambda c: _djavanshir_pourbeik(c, counted=c.running > 0),
    "germ_value_dp_mod": lambda c: _djavanshir_pourbeik(c, counted=c.times > 0),
    "cu_germ": lambda c: c.total / c.squares,
    "germ_synchrony": lambda c: (c.new * (c.new - 1)).sum(axis=1) / (c.total * (c.total - 1)),
    "germ_uncertainty": _uncertainty,
}
INDEX_NAMES: tuple[str, ...] = tuple(_FORMULAS)
# The indices that are one number, and so can be averaged and compared.
SCALAR_INDEX_NAMES: tuple[str, ...] = tuple(n for n in INDEX_NAMES if n != "peak_germ_time")


def compute_indices(times: ArrayLike, counts: ArrayLike, seeds: float) -> dict[str, IndexValue]:
    """Every index of one series of newly germinated `counts`; None where it is undefined."""
    (row,) = compute_index_rows(times, np.asarray(counts, dtype=float)[None, :], [seeds])
    return dict(zip(INDEX_NAMES, row, strict=True))


def compute_index_rows(
    times: ArrayLike, counts: ArrayLike, seeds: ArrayLike
) -> list[Sequence[IndexValue]]:
    """For each row of `counts`, its indices in the order of `INDEX_NAMES`."""
    times, counts, seeds = checked_counts(times, counts, seeds)
    blank = [None] * len(INDEX_NAMES)
    if counts.size == 0:
        return [blank] * len(seeds)
    with np.errstate(divide="ignore", invalid="ignore"):
        shared = _Counts(times, counts, seeds)
        columns = [_plain(formula(shared)) for formula in _FORMULAS.values()]
    rows = zip(*columns, strict=True)
    return [row if sown else blank for row, sown in zip(rows, seeds, strict=True)]


def _plain(values: np.ndarray) -> list[IndexValue]:
    defined = np.isfinite(values)
    if values.ndim == 2:
        return [row[keep].tolist() for row, keep in zip(values, defined, strict=True)]
    plain = (values + 0.0).astype(object)  # adding zero turns -0.0 into 0.0
    plain[~defined] = None
    return plain.tolist()
