"""How a dish usually looks, against which each picture of it is judged."""

from collections import deque
from statistics import median

from sproutwatch.times import HOUR_S
from sproutwatch.vision.quality import Quality, changed_flaw, is_dark_beside
from sproutwatch.vision.roster import STILL_LOOKS

_USUAL_LOOKS = 48
_LONGEST_NIGHT_S = 24 * HOUR_S


class UsualLook:
    """Flawed looks count too, so that a lasting change is accepted in the end.

    Nights do not, however long they are. The model is less sure of a dim seed, and that step in
    its evidence at dusk would pass for the first sign of a radicle.
    """

    def __init__(self) -> None:
        self._looks: deque[Quality] = deque(maxlen=_USUAL_LOOKS)
        self._night: list[Quality] = []
        self._dusk_s = 0.0

    def flaw_in(self, quality: Quality) -> str | None:
        return changed_flaw(quality, self._usual()) if len(self._looks) >= STILL_LOOKS else None

    def add(self, quality: Quality, flaw: str | None, elapsed_s: float) -> None:
        if flaw != "dark":
            self._looks.append(quality)
            self._night = []
            return
        if not self._night:
            self._dusk_s = elapsed_s
        self._night.append(quality)
        if elapsed_s - self._dusk_s >= _LONGEST_NIGHT_S and len(self._night) >= STILL_LOOKS:
            # No dawn has come, so this is the dish's light from now on.
            self._looks, self._night = deque(self._night, maxlen=_USUAL_LOOKS), []

    def _usual(self) -> Quality:
        """By day, even for a dish that was sown at night: a quarter of the looks make a day."""
        by_light = sorted(self._looks, key=lambda look: look.brightest, reverse=True)
        day = by_light[max(len(by_light) // 4, STILL_LOOKS - 1)]
        lit = [vars(look).values() for look in by_light if not is_dark_beside(look, day)]
        return Quality(*map(median, zip(*lit, strict=True)))
