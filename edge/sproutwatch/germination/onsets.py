"""From a seed's evidence in each frame to the one moment at which it germinated.

A conditional-logit change point: each observation gets log-odds of being the first with a radicle,
against there being none. The call, its interval and its confidence all come from that posterior.
"""

from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from pydantic import BaseModel, model_validator

from sproutwatch.germination.onset_signs import SIGNS, Evidence, onset_signs

_DEFAULT_MODEL = Path(__file__).parent.parent / "models" / "default_onsets.json"
# One picture can deceive the detector, and so can the next. A call on no more is provisional.
_PROVISIONAL_FRAMES = 2
# An onset is right if it is within this many hours, or this many observations.
NEAR_H, NEAR_FRAMES = 4.0, 2
# A picture does not bound an onset if it may, with more than this chance, have hidden a radicle.
_HIDDEN_CHANCE = 0.05
# A faint sign dates an onset if the chance that it had begun by then is at least this. Roots are
# seen late more often than early, so a half would date drawn onsets a third of a picture late.
_BEGUN_CHANCE = 0.2


class OnsetModel(BaseModel):
    """How much each sign of an onset weighs with one detector. `sproutwatch-train` fits it.

    It is a network with one hidden layer: `weights` has a row for each of `SIGNS` and, like
    `biases` and `outputs`, a number for each unit. A bare seed mostly reads under `bare_logit`, and
    less than `bare_rise` above its own baseline. It hardly ever reads above `plain_logit`.
    """

    weights: dict[str, list[float]]
    biases: list[float]
    outputs: list[float]
    offset: float
    bare_logit: float
    bare_rise: float
    plain_logit: float

    @model_validator(mode="after")
    def _check_shapes(self) -> "OnsetModel":
        rows = [*self.weights.values(), self.outputs]
        if set(self.weights) != set(SIGNS) or any(len(row) != len(self.biases) for row in rows):
            raise ValueError("the onset model's weights are not those of this version's signs")
        return self

    @cached_property
    def _matrix(self) -> np.ndarray:
        return np.array([self.weights[name] for name in SIGNS])

    def chances(self, signs: dict[str, np.ndarray]) -> np.ndarray:
        """Of an onset at each observation and, last, of none."""
        inputs = np.column_stack([signs[name] for name in SIGNS])
        units = np.maximum(inputs @ self._matrix + self.biases, 0)
        log_odds = np.append(units @ self.outputs + self.offset, 0)
        odds = np.exp(log_odds - log_odds.max())
        return odds / odds.sum()


@dataclass(frozen=True)
class Onset:
    """`index` is the first observation that shows a radicle, or None if none does.

    The `doubted` observations before it were too poor to show that there was none yet.
    `confidence` is the chance that the call is right, and its time within four hours or two
    observations, whichever is the longer.
    """

    index: int | None
    confidence: float
    provisional: bool
    doubted: int = 0


def find_onset(evidence: Evidence, model: OnsetModel | None = None) -> Onset:
    """The onset of one seed. Without a `model`, the one for cards that have none is used."""
    hours, count = evidence.hours, len(evidence.hours)
    if count == 1:  # one picture has no course, so the detector's word stands
        chance = float(1 / (1 + np.exp(-evidence.logits[0])))
        return onset_at(0 if chance >= 0.5 else None, count, max(chance, 1 - chance))

    model, signs = model or default_onset_model(), onset_signs(evidence)
    chances = model.chances(signs)
    never, by_then = float(chances[-1]), np.cumsum(chances[:-1])
    index = None if never >= 0.5 else _first_seen(evidence, signs, by_then / by_then[-1], model)
    if index is None:
        return Onset(None, never, provisional=False)

    near = (np.abs(np.arange(count) - index) <= NEAR_FRAMES) | (
        np.abs(hours - hours[index]) <= NEAR_H
    )
    hidden = by_then * (1 - evidence.clarity) > _HIDDEN_CHANCE
    last_trusted = np.flatnonzero(~hidden[:index]).max(initial=0)
    doubted = max(index - 1 - int(last_trusted), 0)
    return Onset(index, float(chances[:-1][near].sum()), _is_provisional(index, count), doubted)


def onset_at(index: int | None, count: int, confidence: float) -> Onset:
    """An onset that was found by other means, at one of `count` observations."""
    return Onset(index, confidence, index is not None and _is_provisional(index, count))


@cache
def default_onset_model() -> OnsetModel:
    """Fitted to the detector of version 0.1.0, whose card has no onset model."""
    return OnsetModel.model_validate_json(_DEFAULT_MODEL.read_bytes())


def _first_seen(
    evidence: Evidence, signs: dict[str, np.ndarray], begun: np.ndarray, model: OnsetModel
) -> int | None:
    """The first observation that shows the radicle, given the chance that it had `begun` by each.

    However likely an onset is, no seed is counted before it has shown something. A faint sign is
    believed only if pictures follow it closely until the radicle is plain: alone, it could put the
    onset further off than a right one may be.
    """
    plain = evidence.logits > model.plain_logit
    if evidence.control and begun[0] < 0.5:
        faint = evidence.logits - signs["logit_baseline"] > model.bare_rise
    else:
        faint = evidence.logits > model.bare_logit
    shown = np.flatnonzero((plain | faint) & (begun >= 0.5))
    if not len(shown):
        return None
    index = int(shown[plain[shown].argmax()])  # the first that is plain, or else the first
    leads_on = (faint & (begun >= _BEGUN_CHANCE))[:-1] & (np.diff(evidence.hours) <= NEAR_H)
    while index > 0 and leads_on[index - 1]:
        index -= 1
    return index


def _is_provisional(index: int, count: int) -> bool:
    return count - index <= _PROVISIONAL_FRAMES
