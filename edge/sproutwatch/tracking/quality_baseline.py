"""How a dish usually looks, against which each picture of it is judged."""

from collections import deque
from collections.abc import Iterable
from dataclasses import fields
from statistics import median

from sproutwatch.flags import Flaw
from sproutwatch.tracking.seed_tracker import ESTABLISHED_FRAMES
from sproutwatch.util.times import HOUR_S
from sproutwatch.vision.quality import (
    Clarity,
    Quality,
    changed_flaw,
    is_dark_beside,
    judge_clarity,
)

# The usual look is that of the last day, so that it spans the light's whole cycle.
_USUAL_H = 24
# Sparse pictures need more than a day for a median, and frequent ones do not need them all.
_MIN_USUAL_FRAMES, _MAX_USUAL_FRAMES = 12, 96
# Darkness that outlasts a whole day is no night.
_LONGEST_NIGHT_H = 24
# Even a short day lights this share of the pictures.
_DAY_SHARE = 0.25


class QualityBaseline:
    """A dish's recent pictures, and its first ones.

    Flawed pictures count too, so that a lasting change is accepted in the end. Nights do not,
    however long they are. The model is less sure of a dim seed, and that step in its evidence at
    dusk would pass for the first sign of a radicle.
    """

    def __init__(self) -> None:
        self._first: list[Quality] = []
        self._recent: deque[tuple[float, Quality]] = deque(maxlen=_MAX_USUAL_FRAMES)
        self._night: list[tuple[float, Quality]] = []

    def flaw_in(self, quality: Quality) -> Flaw | None:
        if len(self._recent) < ESTABLISHED_FRAMES:
            return None
        return changed_flaw(quality, self._usual())

    def clarity_of(self, quality: Quality) -> Clarity:
        return judge_clarity(quality, _median(self._first or [quality]))

    def add(self, quality: Quality, flaw: Flaw | None, elapsed_s: float) -> None:
        elapsed_h = elapsed_s / HOUR_S
        if flaw == Flaw.DARK:
            self._add_night(quality, elapsed_h)
            return
        if len(self._first) < ESTABLISHED_FRAMES:
            self._first.append(quality)
        self._night = []
        self._recent.append((elapsed_h, quality))
        while len(self._recent) > _MIN_USUAL_FRAMES and elapsed_h - self._recent[0][0] >= _USUAL_H:
            self._recent.popleft()

    def _add_night(self, quality: Quality, elapsed_h: float) -> None:
        self._night.append((elapsed_h, quality))
        dusk_h = self._night[0][0]
        if elapsed_h - dusk_h >= _LONGEST_NIGHT_H and len(self._night) >= ESTABLISHED_FRAMES:
            # No dawn has come, so this is the dish's light from now on.
            self._recent, self._night = deque(self._night, maxlen=_MAX_USUAL_FRAMES), []

    def _usual(self) -> Quality:
        """The median of the pictures taken by day, even for a dish that was sown at night."""
        qualities = [quality for _, quality in self._recent]
        by_light = sorted(qualities, key=lambda quality: quality.brightest, reverse=True)
        day = by_light[max(int(_DAY_SHARE * len(by_light)), ESTABLISHED_FRAMES - 1)]
        return _median(quality for quality in by_light if not is_dark_beside(quality, day))


def _median(qualities: Iterable[Quality]) -> Quality:
    rows = [vars(quality) for quality in qualities]
    medians = {}
    for field in fields(Quality):
        if known := [row[field.name] for row in rows if row[field.name] is not None]:
            medians[field.name] = median(known)
    return Quality(**medians)
