"""The Hill curve y = y₀ + a tᵇ / (cᵇ + tᵇ), fitted to cumulative percent with y₀ = 0, a ≤ 100."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.integrate import quad
from scipy.optimize import least_squares
from scipy.special import expit

from sproutwatch.germination.counting import checked_counts

_SHAPE_LIMITS = (0.1, 500.0)
# Below this share of its plateau at the last count, the plateau is a guess and so is all the rest.
_LEVELLED_OFF = 0.8


@dataclass(frozen=True)
class HillFit:
    """A fitted Hill curve, in the counts' unit. With no fit, there is only a `reason`."""

    a: float | None = None
    b: float | None = None
    c: float | None = None
    lag: float | None = None
    t10_sown: float | None = None
    t50_sown: float | None = None
    t90_sown: float | None = None
    t50_germinated: float | None = None
    time_of_max_rate: float | None = None
    uniformity: float | None = None
    area: float | None = None
    rmse_percent: float | None = None
    reason: str | None = None


def hill_percent(times: ArrayLike, a: float, b: float, c: float) -> np.ndarray:
    """The curve at `times`, in a form that does not overflow when it is steep."""
    with np.errstate(divide="ignore"):
        return a * expit(b * np.log(np.asarray(times, dtype=float) / c))


def fit_hill(times: ArrayLike, counts: ArrayLike, seeds: float) -> HillFit:
    """Fit one series of newly germinated `counts` by least squares."""
    times, (counts,), _ = checked_counts(times, np.asarray(counts, dtype=float)[None, :], [seeds])
    if len(times) < 4:
        return HillFit(reason="fewer than 4 counts")
    if not counts.any():
        return HillFit(reason="no seed germinated")
    if np.count_nonzero(counts) < 3:
        return HillFit(reason="seeds germinated at fewer than 3 times")
    return _fit(times, 100 * counts.cumsum() / seeds)


def _fit(times: np.ndarray, percent: np.ndarray) -> HillFit:
    half_time = times[np.searchsorted(percent, percent[-1] / 2)]
    # In logarithms, and relative to the half time, the search is the same in hours and in days.
    lower = [0, math.log(_SHAPE_LIMITS[0]), -10]
    upper = [100, math.log(_SHAPE_LIMITS[1]), 10]

    def misses(p: np.ndarray) -> np.ndarray:
        return hill_percent(times / half_time, p[0], math.exp(p[1]), math.exp(p[2])) - percent

    starts = [[0.99 * percent[-1], math.log(shape), 0] for shape in (3, 20)]
    tries = [least_squares(misses, p, bounds=(lower, upper), ftol=1e-12) for p in starts]
    best = min(tries, key=lambda found: found.cost)
    a, b, c = float(best.x[0]), math.exp(best.x[1]), math.exp(best.x[2]) * float(half_time)
    if hill_percent(times[-1], 1, b, c) < _LEVELLED_OFF:
        return HillFit(reason="germination had not levelled off by the last count")
    if not best.success or not 1.01 * _SHAPE_LIMITS[0] < b < 0.99 * _SHAPE_LIMITS[1]:
        return HillFit(reason="the fit did not converge")
    if c < times[0]:
        return HillFit(reason="over half of the germination came before the first count")
    return _read_curve(a, b, c, float(times[-1]), math.sqrt(np.mean(best.fun**2)))


def _read_curve(a: float, b: float, c: float, end: float, rmse_percent: float) -> HillFit:
    def time_at(percent: float) -> float | None:
        time = c * (percent / (a - percent)) ** (1 / b) if percent < a else math.inf
        return time if time <= end else None

    early, late = time_at(0.1 * a), time_at(0.9 * a)
    steepest = c * ((b - 1) / (b + 1)) ** (1 / b) if b > 1 else None
    return HillFit(
        a=a,
        b=b,
        c=c,
        # Where the tangent at the steepest point meets zero.
        lag=None if steepest is None else steepest * (b - 1) / (b + 1),
        t10_sown=time_at(10),
        t50_sown=time_at(50),
        t90_sown=time_at(90),
        t50_germinated=c,
        time_of_max_rate=steepest,
        uniformity=None if early is None or late is None else late - early,
        area=quad(lambda t: float(hill_percent(t, a, b, c)), 0, end, points=[c], limit=200)[0],
        rmse_percent=rmse_percent,
    )
