"""A radicle's growth, from its length in each frame."""

from dataclasses import dataclass

import numpy as np

_SHRUNK_SHARE, _SHRUNK_MM = 0.6, 0.7
_MIN_RATE_POINTS = 3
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
    index = np.arange(len(hours))
    grown = index >= (len(index) if onset is None else onset)
    lengths_mm, read = np.where(grown, np.nan, 0), index[grown & np.isfinite(measured_mm)]
    if not len(read):
        return Growth(lengths_mm, None, None)
    grown_mm = _smooth(np.maximum(measured_mm[read], 0))
    longest_mm = np.maximum.accumulate(grown_mm)
    shrunk = grown_mm < np.minimum(_SHRUNK_SHARE * longest_mm, longest_mm - _SHRUNK_MM)
    good = int(np.r_[shrunk | (grown_mm > limit_mm), True].argmax())
    lengths_mm[read[:good]] = grown_mm[:good]
    # A root that is too long to measure has passed any length that can be set.
    outgrown = bool(good < len(grown_mm) and grown_mm[good] > limit_mm)
    past = np.r_[np.clip((grown_mm[:good] - set_mm) / _SURE_MM, -1, 1), [good + 1] * outgrown]
    support = np.r_[np.cumsum(past[::-1])[::-1], 0]
    reached = int(read[support.argmax()]) if support.max() > 0 else None
    return Growth(lengths_mm, _slope(hours[read[:good]], grown_mm[:good]), reached)


def _smooth(values: np.ndarray) -> np.ndarray:
    """The median of each value and its neighbours, which drops one wild frame and adds no lag."""
    before, after = np.r_[values[0], values[:-1]], np.r_[values[1:], values[-1]]
    return np.clip(values, np.minimum(before, after), np.maximum(before, after))


def _slope(hours: np.ndarray, lengths_mm: np.ndarray) -> float | None:
    if len(hours) < _MIN_RATE_POINTS or hours[-1] == hours[0]:
        return None
    centred_h = hours - hours.mean()
    return max(float(centred_h @ lengths_mm / (centred_h @ centred_h)), 0.0)
