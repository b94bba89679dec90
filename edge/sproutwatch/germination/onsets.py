"""From a seed's evidence in each frame to the one moment at which it germinated."""

from dataclasses import dataclass

import numpy as np

_BASELINE_H = 3.0
_ABOVE_BASELINE = 3.0
_THRESHOLD_RANGE = (-0.5, 4.0)
_MOST_WEIGHT = 2.0
_LEAST_EVIDENCE = 1.0
_PROVISIONAL_FRAMES = 2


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
    # The support for an onset at each observation and, last, for none.
    support = np.r_[np.cumsum(evidence[::-1])[::-1], _LEAST_EVIDENCE]
    best, count = int(support.argmax()), len(logits)
    chances = np.exp(support - support[best])
    chances /= chances.sum()
    if best == count:
        return Onset(None, float(chances[-1]), provisional=False)
    confidence = float(chances[:count][max(best - 2, 0) : best + 3].sum())
    return Onset(best, confidence, provisional=count - best <= _PROVISIONAL_FRAMES)
