"""Each seed's size at sowing and its radicle's growth, in millimetres."""

from dataclasses import dataclass

import numpy as np

from sproutwatch.germination.growth import Growth, fit_growth
from sproutwatch.results.summary import Vigour
from sproutwatch.store.sizes import SeedSize
from sproutwatch.tracking.seed_track import Observations

# The model sees this far round a seed, in its own pixels: 10 mm in an 85 mm dish.
RELIABLE_RADICLE_PX = 71
# After this a seed has swollen.
_SOWING_H = 3.0
# From these log-odds on, the outline of a seed would take in a radicle.
_SPROUTED_LOGIT = 3.0
# Odds of 20 to 1 against a radicle.
_BARE_LOGIT = -3.0


@dataclass(frozen=True)
class SeedMeasurer:
    """What turns a dish's observations into millimetres. `sizes` are of the frame `sized_frame`."""

    frames: np.ndarray
    mm_per_px: np.ndarray
    limit_mm: float
    set_mm: float
    by_length: bool
    sized_frame: int
    sizes: list[SeedSize]

    def growth(
        self, seen: Observations, hours: np.ndarray, onset_frame: int | None
    ) -> Growth | None:
        """The radicle's growth; None if the seed was never seen, or its radicle never measured."""
        if not len(seen.frames) or (onset_frame is not None and np.isnan(seen.radicle_px).all()):
            return None
        lengths_mm = seen.radicle_px * self.mm_per_px[np.searchsorted(self.frames, seen.frames)]
        onset = None if onset_frame is None else int(np.searchsorted(seen.frames, onset_frame))
        return fit_growth(hours, lengths_mm, onset, self.set_mm, self.limit_mm)

    def vigour(
        self, seen: Observations, hours: np.ndarray, growth: Growth | None
    ) -> tuple[Vigour, np.ndarray]:
        """The seed's figures, and its radicle's length at each observation, or NaN."""
        length_mm, width_mm = self._size_mm(seen, hours)
        if growth is None:
            return Vigour(length_mm=length_mm, width_mm=width_mm), np.full(len(hours), np.nan)
        # Among other roots, only a seed that is plainly bare is known to have a length of 0.
        unknown = seen.unclear & (seen.logits > _BARE_LOGIT)
        lengths_mm = np.where(unknown, np.nan, growth.lengths_mm.round(2))
        short_h = hours[: growth.reached][growth.informative[: growth.reached]]
        rate = growth.rate_mm_per_h
        vigour = Vigour(
            length_mm=length_mm,
            width_mm=width_mm,
            radicle_mm=None if np.isnan(lengths_mm[-1]) else lengths_mm[-1],
            growth_mm_per_h=None if rate is None else round(rate, 3),
            last_short_h=short_h[-1] if len(short_h) else None,
            reached_length_h=None if growth.reached is None else hours[growth.reached],
        )
        return vigour, lengths_mm

    def _size_mm(self, seen: Observations, hours: np.ndarray) -> tuple[float | None, float | None]:
        if not len(hours) or seen.frames[0] != self.sized_frame or hours[0] > _SOWING_H:
            return None, None
        if seen.logits[0] >= _SPROUTED_LOGIT:
            return None, None
        centre_xy = seen.body_xyxy[0].reshape(2, 2).mean(axis=0)
        for size in self.sizes:
            if np.hypot(*(centre_xy - (size.x, size.y))) < size.width_px / 2:
                scale = float(self.mm_per_px[0])
                return round(size.length_px * scale, 2), round(size.width_px * scale, 2)
        return None, None
