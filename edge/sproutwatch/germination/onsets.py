"""From a seed's evidence in each frame to the one moment at which it germinated."""

from dataclasses import dataclass

import numpy as np

_BASELINE_H = 3.0
_ABOVE_BASELINE = 3.0
_THRESHOLD_RANGE = (-0.5, 4.0)
_MOST_WEIGHT = 2.0
_LEAST_EVIDENCE = 1.0
_PROVISIONAL_FRAMES = 2
_CERTAIN_H = 8.0
_RISE_H, _LEAST_RISE, _LEVEL_FRAMES = 5.5, 1.0, 12


@dataclass(frozen=True)
class Onset:
    """`index` is the first observation that shows a radicle, or None if none does.

    `confidence` is the chance that the call is right to within two observations.
    """

    index: int | None
    confidence: float
    provisional: bool


def find_onset(hours: np.ndarray, logits: np.ndarray) -> Onset:
    """Fit one change point to the log-odds of germination, which are in time order.

    The seed is its own control: a beak or a glint that is there from the start raises the bar,
    but only so far that an unmistakable radicle in the first frame still counts. Each frame's
    weight is bounded, because neighbouring frames make the same mistakes.
    """
    baseline = np.median(logits[: np.searchsorted(hours, hours[0] + _BASELINE_H, side="right")])
    threshold = np.clip(baseline + _ABOVE_BASELINE, *_THRESHOLD_RANGE)
    evidence = np.clip(logits - threshold, -_MOST_WEIGHT, _MOST_WEIGHT)
    evidence = evidence[: _beyond_doubt(hours, logits)]
    # The support for an onset at each observation and, last, for none.
    support = np.r_[np.cumsum(evidence[::-1])[::-1], _LEAST_EVIDENCE]
    best, count = int(support.argmax()), len(evidence)
    chances = np.exp(support - support[best])
    chances /= chances.sum()
    if best == count:
        return onset_at(None, count, float(chances[-1]))
    confidence = float(chances[:count][max(best - 2, 0) : best + 3].sum())
    return Onset(_first_sign(hours, logits, best), confidence, _is_provisional(best, count))


def onset_at(index: int | None, count: int, confidence: float) -> Onset:
    return Onset(index, confidence, index is not None and _is_provisional(index, count))


def _beyond_doubt(hours: np.ndarray, logits: np.ndarray) -> int:
    """How many observations it takes to show an unmistakable radicle for hours on end.

    Later ones cannot undo that: a seedling sheds its coat, and the coat looks ungerminated.
    """
    at = np.arange(len(logits))
    run_start = np.maximum.accumulate(np.where(logits > _THRESHOLD_RANGE[1], 0, at + 1))
    lasted = (at - run_start >= 2) & (hours - hours[np.minimum(run_start, at)] >= _CERTAIN_H)
    return int(lasted.argmax()) + 1 if lasted.any() else len(logits)


def _is_provisional(index: int, count: int) -> bool:
    return count - index <= _PROVISIONAL_FRAMES


def _first_sign(hours: np.ndarray, logits: np.ndarray, sure: int) -> int:
    """Where the rise that ends at `sure` began.

    A first pale bulge is too little to call a seed germinated. Once a radicle has followed it,
    though, it was that radicle, and the evidence left the seed's own level with it.
    """
    earliest = int(np.searchsorted(hours, hours[sure] - _RISE_H))
    level = logits[max(earliest - _LEVEL_FRAMES, 0) : earliest]
    if len(level) < 3:
        return sure
    usual = np.median(level)
    bar = usual + max(_LEAST_RISE, 4 * np.median(np.abs(level - usual)))
    gains = np.clip(logits[earliest:sure] - bar, -1, 1)[::-1]
    return sure - int(np.r_[0, np.cumsum(gains)].argmax())
