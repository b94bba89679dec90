"""How a dish usually looks, against which each picture of it is judged."""

from collections import deque
from statistics import median

from sproutwatch.flags import Flaw
from sproutwatch.tracking.seed_tracker import ESTABLISHED_FRAMES
from sproutwatch.util.times import HOUR_S
from sproutwatch.vision.quality import Quality, changed_flaw, is_dark_beside

_USUAL_FRAMES = 48
_LONGEST_NIGHT_S = 24 * HOUR_S


class QualityBaseline:
    """Flawed looks count too, so that a lasting change is accepted in the end.

    Nights do not, however long they are. The model is less sure of a dim seed, and that step in
    its evidence at dusk would pass for the first sign of a radicle.
    """

    def __init__(self) -> None:
        self._qualities: deque[Quality] = deque(maxlen=_USUAL_FRAMES)
        self._night: list[Quality] = []
        self._dusk_s = 0.0

    def flaw_in(self, quality: Quality) -> Flaw | None:
        return (
            changed_flaw(quality, self._usual())
            if len(self._qualities) >= ESTABLISHED_FRAMES
            else None
        )

    def add(self, quality: Quality, flaw: Flaw | None, elapsed_s: float) -> None:
        if flaw != Flaw.DARK:
            self._qualities.append(quality)
            self._night = []
            return
        if not self._night:
            self._dusk_s = elapsed_s
        self._night.append(quality)
        if elapsed_s - self._dusk_s >= _LONGEST_NIGHT_S and len(self._night) >= ESTABLISHED_FRAMES:
            # No dawn has come, so this is the dish's light from now on.
            self._qualities, self._night = deque(self._night, maxlen=_USUAL_FRAMES), []

    def _usual(self) -> Quality:
        """By day, even for a dish that was sown at night: a quarter of the looks make a day."""
        by_light = sorted(self._qualities, key=lambda seen: seen.brightest, reverse=True)
        day = by_light[max(len(by_light) // 4, ESTABLISHED_FRAMES - 1)]
        lit = [vars(seen).values() for seen in by_light if not is_dark_beside(seen, day)]
        return Quality(*map(median, zip(*lit, strict=True)))
