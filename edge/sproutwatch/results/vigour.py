"""Each seed's size at sowing and its radicle's growth, in millimetres."""

from dataclasses import dataclass

import numpy as np

from sproutwatch.germination.growth import Growth, fit_growth
from sproutwatch.results.model import Vigour
from sproutwatch.store.sizes import SeedSize
from sproutwatch.tracking.seed_track import Observations

# The model sees this far round a seed, in its own pixels: 10 mm in an 85 mm dish.
RELIABLE_RADICLE_PX = 71
# After this a seed has swollen.
_SOWING_H = 3.0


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
        """None if the seed was never seen, or has a radicle that was never measured."""
        if not len(seen.frames) or (onset_frame is not None and np.isnan(seen.radicle_px).all()):
            return None
        lengths_mm = seen.radicle_px * self.mm_per_px[np.searchsorted(self.frames, seen.frames)]
        onset = None if onset_frame is None else int(np.searchsorted(seen.frames, onset_frame))
        return fit_growth(hours, lengths_mm, onset, self.set_mm, self.limit_mm)

    def vigour(self, seen: Observations, hours: np.ndarray, growth: Growth | None) -> Vigour:
        length_mm, width_mm = self._size_mm(seen, hours)
        if growth is None:
            return Vigour(length_mm, width_mm, np.full(len(hours), np.nan))
        short_h = hours[: growth.reached][growth.informative[: growth.reached]]
        rate = growth.rate_mm_per_h
        return Vigour(
            length_mm,
            width_mm,
            # Among other roots, not even a length of 0 can be vouched for.
            np.where(seen.unclear, np.nan, growth.lengths_mm.round(2)),
            growth_mm_per_h=None if rate is None else round(rate, 3),
            last_short_h=float(short_h[-1]) if len(short_h) else None,
            reached_length_h=None if growth.reached is None else float(hours[growth.reached]),
        )

    def _size_mm(self, seen: Observations, hours: np.ndarray) -> tuple[float | None, float | None]:
        if not len(hours) or seen.frames[0] != self.sized_frame or hours[0] > _SOWING_H:
            return None, None
        centre_xy = seen.body_xyxy[0].reshape(2, 2).mean(axis=0)
        for size in self.sizes if seen.logits[0] < 3 else []:
            if np.hypot(*(centre_xy - size[:2])) < size.width_px / 2:
                scale = float(self.mm_per_px[0])
                return round(size.length_px * scale, 2), round(size.width_px * scale, 2)
        return None, None
