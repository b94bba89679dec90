"""A radicle's growth, from its length in each frame."""

from dataclasses import dataclass

import numpy as np

# Roots do not shrink. One that reads under this share of its longest, and this much less, is lost.
_SHRUNK_SHARE, _SHRUNK_MM = 0.6, 0.7
# Two lengths always lie on a line, whatever their errors.
_MIN_RATE_POINTS = 3
# The usual error of a length. One this far from the set length is surely on its side of it.
_SURE_MM = 0.5


@dataclass(frozen=True)
class Growth:
    """`lengths_mm` has a value for each observation: 0 before the onset, NaN where unreliable.

    `reached` is the first observation known to be at the set length.
    """

    lengths_mm: np.ndarray
    rate_mm_per_h: float | None
    reached: int | None

    @property
    def informative(self) -> np.ndarray:
        """For each observation, whether it shows if the set length has been reached."""
        informative = np.isfinite(self.lengths_mm)
        if self.reached is not None:
            informative[self.reached :] = True
        return informative


def fit_growth(
    hours: np.ndarray, measured_mm: np.ndarray, onset: int | None, set_mm: float, limit_mm: float
) -> Growth:
    """Lengths count from the `onset` observation until they pass `limit_mm` or seem to shrink.

    A long root leaves the model's view or tangles with others, and then reads as a shorter one.
    A measurement that is NaN, because the model doubted it, is passed over.
    """
    before_onset = np.arange(len(hours)) < (len(hours) if onset is None else onset)
    lengths_mm = np.where(before_onset, 0, np.nan)
    read = np.flatnonzero(~before_onset & np.isfinite(measured_mm))
    if not len(read):
        return Growth(lengths_mm, None, None)
    grown_mm = _smooth(np.maximum(measured_mm[read], 0))
    reliable = _reliable_count(grown_mm, limit_mm)
    lengths_mm[read[:reliable]] = grown_mm[:reliable]
    reached = _first_at_length(grown_mm[:reliable], set_mm)
    # A root that is too long to measure has passed any length that can be set.
    if reached is None and reliable < len(grown_mm) and grown_mm[reliable] > limit_mm:
        reached = reliable
    rate_mm_per_h = _slope(hours[read[:reliable]], grown_mm[:reliable])
    return Growth(lengths_mm, rate_mm_per_h, None if reached is None else int(read[reached]))


def _reliable_count(lengths_mm: np.ndarray, limit_mm: float) -> int:
    """How many lengths come before the first that is over the limit or seems to have shrunk."""
    longest_mm = np.maximum.accumulate(lengths_mm)
    shrunk = lengths_mm < np.minimum(_SHRUNK_SHARE * longest_mm, longest_mm - _SHRUNK_MM)
    return int(np.flatnonzero(shrunk | (lengths_mm > limit_mm)).min(initial=len(lengths_mm)))


def _first_at_length(lengths_mm: np.ndarray, set_mm: float) -> int | None:
    """The change point that best parts the lengths under `set_mm` from those over it."""
    votes = np.clip((lengths_mm - set_mm) / _SURE_MM, -1, 1)
    votes_from_here = np.cumsum(votes[::-1])[::-1]
    return int(votes_from_here.argmax()) if votes_from_here.max(initial=0) > 0 else None


def _smooth(values: np.ndarray) -> np.ndarray:
    """The median of each value and its neighbours, which drops one wild frame and adds no lag."""
    before, after = np.r_[values[0], values[:-1]], np.r_[values[1:], values[-1]]
    return np.clip(values, np.minimum(before, after), np.maximum(before, after))


def _slope(hours: np.ndarray, lengths_mm: np.ndarray) -> float | None:
    if len(hours) < _MIN_RATE_POINTS or hours[-1] == hours[0]:
        return None
    centred_h = hours - hours.mean()
    return max(float(centred_h @ lengths_mm / (centred_h @ centred_h)), 0.0)
