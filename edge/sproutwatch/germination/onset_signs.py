"""What a seed's evidence says for and against an onset at each of its observations.

Nothing here is weighed: `OnsetModel` does that, with weights that are fitted to the detector.
"""

from typing import NamedTuple

import numpy as np

# Nothing germinates this soon after the first picture of a fresh sowing.
_BASELINE_H = 3.0
# Spans of hours, from the last picture before an onset backward and from the first forward. Later
# pictures cannot undo an onset: a seedling sheds its coat, and the coat looks ungerminated.
_BEFORE_H = {"just_before": (0, 5), "long_before": (5, 20)}
_AFTER_H = {"just_after": (0, 4), "soon_after": (4, 12), "long_after": (12, 30)}
# Pictures closer together than this repeat each other's mistakes, and together count as one.
_INDEPENDENT_H = 2.0
# No detector is right more often than these log-odds say.
_MAX_LOGIT = 8.0
# Even the poorest picture that is used says something.
_MIN_WEIGHT = 0.15
# Spacings outside these limits are taken for the limits, beyond which nothing was fitted.
_SPACING_H = (0.5, 48.0)


class Evidence(NamedTuple):
    """One seed's observations, in time order. Lengths are in pixels at the model's scale.

    `logits` are the log-odds of a radicle. `radicle_px` is NaN where the detector gave no length,
    and `reach_px` is how far the whole box reaches beyond the body's. `clarity` is how well the
    picture could show a first radicle. The seed is its own `control` only if the pictures began
    before anything could germinate.
    """

    hours: np.ndarray
    logits: np.ndarray
    radicle_px: np.ndarray
    reach_px: np.ndarray
    clarity: np.ndarray
    control: bool = True

    @property
    def has_lengths(self) -> bool:
        """Some detectors give none, and then nothing can be said of growth."""
        return bool(np.isfinite(self.radicle_px).any())


def onset_signs(evidence: Evidence) -> dict[str, np.ndarray]:
    """By name, one number for each observation, as the first that shows a radicle."""
    hours, count = evidence.hours, len(evidence.hours)
    spacing_h = np.diff(hours, prepend=-np.inf).clip(*_SPACING_H)
    weights = np.minimum(spacing_h / _INDEPENDENT_H, 1) * evidence.clarity.clip(_MIN_WEIGHT)
    previous = np.maximum(np.arange(count) - 1, 0)
    is_first = np.arange(count) == 0
    signs = {
        "first": is_first & evidence.control,
        "first_of_late": is_first & (not evidence.control),
        "control": np.full(count, evidence.control),
        "has_lengths": np.full(count, evidence.has_lengths),
        "spacing": np.log(spacing_h) * ~is_first,
        "watched_before": np.log1p(np.minimum(hours - hours[0], _AFTER_H["long_after"][1])),
        "watched_after": np.log1p(np.minimum(hours[-1] - hours, _AFTER_H["long_after"][1])),
        "last": np.arange(count) == count - 1,
    }
    channels = _channels(evidence)
    values = np.column_stack(list(channels.values()))
    views = {"now": values, "previous": values[previous]}
    means = _WindowMeans(hours, values, weights)
    for name, (near_h, far_h) in _BEFORE_H.items():
        views[name] = means.between(hours[previous] - far_h, hours[previous] - near_h)
    for name, (near_h, far_h) in _AFTER_H.items():
        views[name] = means.between(hours + near_h, hours + far_h)
    # The most that has lasted: an onset before which there was already a radicle is not the first.
    lasting = views["just_before"]
    views["most_before"] = np.maximum.accumulate(lasting)
    views["most_after"] = np.maximum.accumulate(views["just_after"][::-1])[::-1]
    baseline = np.median(values[hours <= hours[0] + _BASELINE_H], axis=0) * evidence.control
    views["baseline"] = np.broadcast_to(baseline, values.shape)
    for view, columns in views.items():
        signs |= {f"{name}_{view}": columns[:, index] for index, name in enumerate(channels)}
    return signs


def _channels(evidence: Evidence) -> dict[str, np.ndarray]:
    """What each picture shows. A root grows by factors, so lengths are taken as logarithms."""
    # Among roots that cannot be told apart, a seed that reads as bare says nothing either way.
    tangled = np.isnan(evidence.radicle_px) & evidence.has_lengths
    length_px = np.where(tangled, evidence.reach_px, np.nan_to_num(evidence.radicle_px))
    return {
        "logit": evidence.logits.clip(np.where(tangled, 0, -_MAX_LOGIT), _MAX_LOGIT),
        "length": np.log1p(length_px.clip(0)),
        "tangled": tangled,
        "doubt": 1 - evidence.clarity,
    }


class _WindowMeans:
    """Weighted means of the columns of `values` over spans of hours, each in constant time."""

    def __init__(self, hours: np.ndarray, values: np.ndarray, weights: np.ndarray) -> None:
        self._hours = hours
        self._weights = np.r_[0, np.cumsum(weights)]
        self._sums = np.vstack([0 * values[0], np.cumsum(values * weights[:, None], axis=0)])

    def between(self, from_h: np.ndarray, to_h: np.ndarray) -> np.ndarray:
        """A span that holds no picture takes the next one, or else the last."""
        start = np.minimum(np.searchsorted(self._hours, from_h), len(self._hours) - 1)
        end = np.maximum(np.searchsorted(self._hours, to_h, side="right"), start + 1)
        weight = self._weights[end] - self._weights[start]
        return (self._sums[end] - self._sums[start]) / weight[:, None]


# The signs' names, in order.
SIGNS = tuple(onset_signs(Evidence(*np.ones((5, 1)))))
