"""Comparing one number per dish between treatments, with the rig as a block.

Each treatment keeps its own variance: dishes near 0 or 100% hardly vary, and pooling theirs
would make the other treatments look surer than they are. On one rig a pair is Welch's t test.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from types import ModuleType
from typing import NamedTuple

import numpy as np

CONFIDENCE = 0.95
_CONFOUNDED = "treatment is confounded with rig"
_UNREPLICATED = "no replication"
_CONSTANT = "the dishes do not vary"
_TINY = 1e-9


class Reading(NamedTuple):
    """One dish's value of a measure."""

    treatment: str
    rig: str
    value: float


@dataclass(frozen=True)
class Mean:
    """A mean over the `dishes` with a value. The interval is None unless two of them differ."""

    dishes: int
    mean: float | None = None
    sd: float | None = None
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class OverallTest:
    """Whether any of `treatments` differ. With no test, `reason` says why."""

    treatments: tuple[str, ...]
    f: float | None = None
    df_between: float | None = None
    df_within: float | None = None
    p: float | None = None
    reason: str | None = None


@dataclass(frozen=True)
class Difference:
    """`second` minus `first` within rigs. The interval and `p_adjusted` allow for all pairs."""

    first: str
    second: str
    difference: float | None = None
    standard_error: float | None = None
    df: float | None = None
    low: float | None = None
    high: float | None = None
    p: float | None = None
    p_adjusted: float | None = None
    reason: str | None = None


def mean_of(values: Sequence[float | None], limits: tuple[float, float] = (0, np.inf)) -> Mean:
    """The mean with Student's interval, cut to the `limits` that the quantity can take."""
    known = np.array([value for value in values if value is not None])
    if len(known) < 2:
        return Mean(len(known), float(known[0]) if len(known) else None)
    mean, sd = float(known.mean()), float(known.std(ddof=1))
    if sd <= _TINY * abs(mean):
        return Mean(len(known), mean, 0.0)
    half = float(_critical_t(len(known) - 1) * sd / np.sqrt(len(known)))
    return Mean(len(known), mean, sd, max(mean - half, limits[0]), min(mean + half, limits[1]))


def _special() -> ModuleType:
    """scipy.special, imported late. scipy.stats alone would take longer than a report."""
    from scipy import special

    return special


def _critical_t(df: float, family: int = 1) -> float:
    return float(-_special().stdtrit(df, (1 - CONFIDENCE) / 2 / family))


class _Fit:
    """Least squares of value = treatment + rig, and the residual variance of each treatment."""

    def __init__(self, readings: Sequence[Reading]) -> None:
        self.names = list(dict.fromkeys(reading.treatment for reading in readings))
        rigs = sorted({reading.rig for reading in readings})
        self.values = np.array([reading.value for reading in readings])
        self.members = np.array([[r.treatment == n for n in self.names] for r in readings], float)
        self.blocks = np.array([[r.rig == rig for rig in rigs] for r in readings], float)
        self.design = np.hstack([self.members, self.blocks])
        self.solver = np.linalg.pinv(self.design, 1e-10)
        self.hat = self.design @ self.solver
        self.dfs = (1 - self.hat.diagonal()) @ self.members
        squares = (self.values - self.hat @ self.values) ** 2 @ self.members
        self.replicated = self.dfs > _TINY
        self.variances = squares / np.where(self.replicated, self.dfs, np.inf)

    def spread(self, weights: np.ndarray) -> tuple[float, float] | str:
        """Σ weight × variance over dishes and Satterthwaite's df, or why there is none."""
        shares = weights @ self.members
        if np.any(shares[~self.replicated] > _TINY):
            return _UNREPLICATED
        parts, dfs = (shares * self.variances)[self.replicated], self.dfs[self.replicated]
        if parts.sum() <= (_TINY * np.abs(self.values).max()) ** 2:
            return _CONSTANT
        return float(parts.sum()), float(parts.sum() ** 2 / (parts**2 / dfs).sum())


def overall_test(readings: Sequence[Reading]) -> OverallTest:
    """Box's approximate F test of the replicated treatments, after the rigs are allowed for."""
    names = tuple(dict.fromkeys(reading.treatment for reading in readings))
    if len(names) < 2:
        return OverallTest(names, reason="fewer than two treatments have a value")
    fit = _Fit(readings)
    between = fit.hat - fit.blocks @ np.linalg.pinv(fit.blocks)
    if np.trace(between) < 0.5:
        return OverallTest(names, reason=_CONFOUNDED)
    if 2 <= fit.replicated.sum() < len(names):
        return overall_test([r for r in readings if fit.replicated[names.index(r.treatment)]])
    spread = fit.spread(between.diagonal())
    if isinstance(spread, str):
        return OverallTest(names, reason=spread)
    expected, df_within = spread
    scaled = between * (fit.members @ fit.variances)
    df_between = float(expected**2 / (scaled * scaled.T).sum())
    f = float(((between @ fit.values) ** 2).sum() / expected)
    p = float(_special().fdtrc(df_between, df_within, f))
    return OverallTest(names, f, df_between, df_within, p)


def pairwise_differences(readings: Sequence[Reading]) -> list[Difference]:
    """Every pair of treatments, with Holm's adjusted p and Bonferroni's intervals."""
    if not readings:
        return []
    fit = _Fit(readings)
    pairs = [_difference(fit, *pair) for pair in combinations(range(len(fit.names)), 2)]
    tested = sorted((pair.p, index) for index, pair in enumerate(pairs) if pair.p is not None)
    adjusted = 0.0
    for rank, (p, index) in enumerate(tested):
        adjusted = max(adjusted, min(1.0, p * (len(tested) - rank)))
        pairs[index] = _with_interval(replace(pairs[index], p_adjusted=adjusted), len(tested))
    return pairs


def _difference(fit: _Fit, first: int, second: int) -> Difference:
    names = fit.names[first], fit.names[second]
    contrast = np.zeros(fit.design.shape[1])
    contrast[[first, second]] = -1, 1
    weights = contrast @ fit.solver
    if not np.allclose(weights @ fit.design, contrast, atol=1e-6):
        return Difference(*names, reason=_CONFOUNDED)
    difference, spread = float(weights @ fit.values), fit.spread(weights**2)
    if isinstance(spread, str):
        return Difference(*names, difference, reason=spread)
    error, df = spread[0] ** 0.5, spread[1]
    p = float(2 * _special().stdtr(df, -abs(difference) / error))
    return Difference(*names, difference, error, df, p=p)


def _with_interval(pair: Difference, family: int) -> Difference:
    assert pair.difference is not None and pair.standard_error and pair.df
    half = _critical_t(pair.df, family) * pair.standard_error
    return replace(pair, low=pair.difference - half, high=pair.difference + half)
