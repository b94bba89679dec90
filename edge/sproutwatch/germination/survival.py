"""Turnbull's estimate of a germination curve from onsets that are known only as intervals."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

_INSTANT_H = 1e-6
_MAX_ROUNDS = 20_000


@dataclass(frozen=True)
class SeedOnset:
    """A seed germinated after `last_ungerminated_h` and no later than `germinated_h`.

    The first is None if it was never seen ungerminated, the second if never seen germinated.
    """

    last_ungerminated_h: float | None
    germinated_h: float | None

    def bounds_h(self) -> tuple[float, float]:
        """The interval, never empty or before time zero, and rounded so that equal ends tie."""
        after_h = self.last_ungerminated_h or 0.0
        by_h = math.inf if self.germinated_h is None else self.germinated_h
        if self.last_ungerminated_h is not None and not after_h <= by_h:
            raise ValueError(f"a seed cannot germinate before it was last ungerminated: {self}")
        by_h = max(by_h, _INSTANT_H)
        return round(min(max(after_h, 0.0), by_h - _INSTANT_H), 6), round(by_h, 6)


@dataclass(frozen=True)
class Rise:
    """The curve rises to `percent` somewhere between these hours; the data do not say where."""

    after_h: float
    by_h: float
    percent: float


def turnbull(seeds: Sequence[SeedOnset]) -> list[Rise]:
    """The most likely cumulative curve. With exact onsets it is one minus Kaplan-Meier's."""
    if not seeds:
        return []
    bounds_h, weights = np.unique([seed.bounds_h() for seed in seeds], axis=0, return_counts=True)
    after_h, by_h = _innermost(bounds_h)
    inside = (bounds_h[:, :1] <= after_h) & (by_h <= bounds_h[:, 1:])
    mass = _self_consistent(inside.astype(float), weights / weights.sum())
    percent = np.minimum(np.round(100 * mass.cumsum(), 9), 100)
    shown = np.isfinite(by_h) & (mass > 1e-9)
    return [Rise(*row) for row in np.column_stack([after_h, by_h, percent])[shown].tolist()]


def percent_at(rises: Sequence[Rise], times_h: np.ndarray) -> np.ndarray:
    """The curve at `times_h`, taking each rise as even across its interval."""
    knots, level = {0.0: 0.0}, 0.0
    for rise in rises:
        knots[rise.after_h], knots[rise.by_h] = level, rise.percent
        level = rise.percent
    return np.interp(times_h, list(knots), list(knots.values()))


def _innermost(bounds_h: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Intervals from a start to an end with no other bound between: only these can hold mass."""
    starts_h, ends_h = np.unique(bounds_h[:, 0]), np.unique(bounds_h[:, 1])
    latest_starts_h = starts_h[np.searchsorted(starts_h, ends_h) - 1]
    after_h, first = np.unique(latest_starts_h, return_index=True)
    return after_h, ends_h[first]


def _self_consistent(inside: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Share each seed among its intervals in proportion to their mass, until nothing moves."""
    mass = np.full(inside.shape[1], 1 / inside.shape[1])
    for _ in range(_MAX_ROUNDS):
        previous, mass = mass, mass * ((shares / (inside @ mass)) @ inside)
        if np.abs(mass - previous).max() < 1e-11:
            break
    return mass
