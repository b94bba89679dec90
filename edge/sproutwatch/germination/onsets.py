"""From a seed's evidence in each frame to the one moment at which it germinated."""

from dataclasses import dataclass

import numpy as np

_BASELINE_H = 3.0
_ABOVE_BASELINE = 3.0
_THRESHOLD_RANGE = (-0.5, 4.0)
_MAX_WEIGHT = 2.0
_UNCLEAR_WEIGHT = 0.1
_MIN_EVIDENCE = 1.0
_PROVISIONAL_FRAMES = 2
_CERTAIN_H = 8.0
_RISE_H, _MIN_RISE, _LEVEL_FRAMES = 5.5, 1.0, 12
# Pictures closer together than this repeat each other's mistakes, and are no more to be trusted.
_INDEPENDENT_H = 2.0
_NEAR_H, _NEAR_FRAMES = 4.0, 2
# A logistic regression, fitted with the shipped model on 1,150 seeds of random time-lapses.
_CALIBRATION = (-0.29, 0.4, -0.49, 0.2)


@dataclass(frozen=True)
class Onset:
    """`index` is the first observation that shows a radicle, or None if none does.

    `confidence` is the chance that the call is right, and its time within four hours or two
    observations, whichever is the longer.
    """

    index: int | None
    confidence: float
    provisional: bool


def find_onset(
    hours: np.ndarray, logits: np.ndarray, unclear: np.ndarray | None = None, control: bool = True
) -> Onset:
    """Fit one change point to the log-odds of germination, which are in time order.

    The seed is its own control: a beak or a glint that is there from the start raises the bar,
    but only so far that an unmistakable radicle in the first frame still counts. Each frame's
    weight is bounded, because neighbouring frames make the same mistakes. It is small where the
    seed is `unclear`, lying among roots that may not be its own. Pictures that began late are no
    `control`, and each then counts as the model reads it.
    """
    unclear = np.zeros(len(logits), bool) if unclear is None else unclear
    count = _beyond_doubt(hours, logits)
    hours, logits, unclear = hours[:count], logits[:count], unclear[:count]
    baseline = np.median(logits[: np.searchsorted(hours, hours[0] + _BASELINE_H, side="right")])
    threshold = np.clip(baseline + _ABOVE_BASELINE, *_THRESHOLD_RANGE) if control else 0
    evidence = np.clip(logits - threshold, -_MAX_WEIGHT, _MAX_WEIGHT)
    evidence *= np.where(unclear & (logits < _THRESHOLD_RANGE[1]), _UNCLEAR_WEIGHT, 1)
    support = _support(evidence)
    if not control:
        support[-1] = 0
    best = int(support.argmax())
    index = None if best == count else _first_sign(hours, logits, best)
    confidence = _confidence(hours, logits, evidence, index)
    return Onset(index, confidence, index is not None and _is_provisional(best, count))


def _support(evidence: np.ndarray) -> np.ndarray:
    """For an onset at each observation and, last, for none."""
    return np.r_[np.cumsum(evidence[::-1])[::-1], _MIN_EVIDENCE]


def _confidence(
    hours: np.ndarray, logits: np.ndarray, evidence: np.ndarray, index: int | None
) -> float:
    """The change point's own odds, corrected by how plain the seed looked on either side of it."""
    spans_h = np.diff(hours, prepend=-np.inf)
    support = _support(evidence * np.minimum(spans_h / _INDEPENDENT_H, 1))
    chances, at = np.exp(support - support.max()), np.arange(len(hours))
    end = len(at) if index is None else index
    away_h = hours - hours[min(end, at[-1])]
    near = np.r_[(np.abs(at - end) <= _NEAR_FRAMES) | (np.abs(away_h) <= _NEAR_H), index is None]
    odds = np.log((chances[near].sum() + 1e-3) / (chances[~near].sum() + 1e-3))
    before = logits[:end][hours[:end] >= hours[max(end - 1, 0)] - _CERTAIN_H]
    after = logits[end:][away_h[end:] <= _NEAR_H]
    signs = [1, odds, before.mean() if len(before) else 0, after.mean() if len(after) else 0]
    return float(1 / (1 + np.exp(-np.dot(signs, _CALIBRATION))))


def onset_at(index: int | None, count: int, confidence: float) -> Onset:
    return Onset(index, confidence, index is not None and _is_provisional(index, count))


def _beyond_doubt(hours: np.ndarray, logits: np.ndarray) -> int:
    """How many observations it takes to show an unmistakable radicle for hours on end.

    Later ones cannot undo that: a seedling sheds its coat, and the coat looks ungerminated.
    """
    index = np.arange(len(logits))
    run_start = np.maximum.accumulate(np.where(logits > _THRESHOLD_RANGE[1], 0, index + 1))
    lasted = (index - run_start >= 2) & (hours - hours[np.minimum(run_start, index)] >= _CERTAIN_H)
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
    bar = usual + max(_MIN_RISE, 4 * np.median(np.abs(level - usual)))
    gains = np.clip(logits[earliest:sure] - bar, -1, 1)[::-1]
    return sure - int(np.r_[0, np.cumsum(gains)].argmax())
