"""The times at which a dish is counted. They follow its pictures, and none is made up."""

import math
from typing import Annotated

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from sproutwatch.germination.counting import ROUNDING_H, count_index, on_time_h
from sproutwatch.util.times import usual_step

# The indices take time and memory for each count.
_MAX_COUNTS = 20_000
# An interval of over this many of the pictures' own steps was chosen on purpose.
_COARSE_STEPS = 1.5
# Dishes photographed in turn within this share of a step were counted together: 30 min in a day.
_TOGETHER_STEPS = 1 / 48
_Hour = Annotated[float, Field(ge=1e-9, le=1e6)]


class Grid(BaseModel):
    """`steps` counts, `every_h` apart from `first_h` on, or else at the hours `uneven_h`."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    first_h: _Hour
    every_h: Annotated[float, Field(ge=1e-6, le=1e6)]
    steps: Annotated[int, Field(ge=0, le=25_000)]
    uneven_h: tuple[_Hour, ...] = ()

    @classmethod
    def of(cls, times_h: np.ndarray, step_h: float) -> "Grid":
        first_h = times_h[0] if len(times_h) else step_h
        even = cls(first_h=first_h, every_h=step_h, steps=len(times_h))
        if np.allclose(even.times_h, times_h, rtol=0, atol=ROUNDING_H):
            return even
        return even.model_copy(update={"uneven_h": tuple(times_h.tolist())})

    @classmethod
    def following(cls, pictures_h: np.ndarray, step_h: float) -> "Grid":
        """The slots of pictures that are `step_h` apart, or their own hours where they are not."""
        step_h *= max(math.ceil(pictures_h[-1] / step_h / _MAX_COUNTS), 1)
        # Indices divide by time, so a first time of a few seconds is taken for time zero.
        precision_h = min(1 / 60, step_h / 30)
        first_h = round(pictures_h[0] % step_h / precision_h) * precision_h or step_h
        slots_h = first_h + step_h * np.round((pictures_h - first_h) / step_h)
        on_time = np.abs(pictures_h - slots_h) <= on_time_h(step_h)
        spacing_h = usual_step(pictures_h.tolist())
        if spacing_h is not None and (
            on_time.all() or step_h > _COARSE_STEPS * spacing_h or len(pictures_h) > _MAX_COUNTS
        ):
            steps = math.ceil((pictures_h[-1] - on_time_h(step_h) - first_h) / step_h) + 1
            return cls(first_h=round(first_h, 9), every_h=step_h, steps=max(steps, 0))
        unit_h = 10.0 ** math.floor(math.log10(precision_h))
        rounded_up_h = np.ceil(pictures_h / unit_h - ROUNDING_H) * unit_h
        times_h = np.unique(np.where(on_time, slots_h, rounded_up_h).round(9))
        return cls.of(times_h[times_h > 0], step_h)

    @property
    def times_h(self) -> np.ndarray:
        if self.uneven_h:
            return np.array(self.uneven_h)
        return (self.first_h + self.every_h * np.arange(self.steps)).round(9)

    @property
    def end_h(self) -> float:
        return float(self.times_h.max(initial=0))

    def counted_h(self, seen_h: float | None) -> float | None:
        """The count that finds what was first seen at this hour."""
        if seen_h is None or not self.steps:
            return None
        times_h = self.times_h
        # The last count takes in the last picture, however its hour was rounded.
        return float(times_h[count_index(times_h[:-1], seen_h, on_time_h(self.every_h))])

    def nominal_h(self, seen_h: float | None) -> float | None:
        """A picture's hour, without the seconds by which it missed its count."""
        counted_h = self.counted_h(seen_h)
        if counted_h is None or seen_h is None or abs(counted_h - seen_h) > on_time_h(self.every_h):
            return seen_h
        return counted_h


def counted_together(grids: list[Grid]) -> list[Grid]:
    """The grids of dishes that were photographed in turn, with each round timed by its end."""
    within_h = _TOGETHER_STEPS * min(grid.every_h for grid in grids)
    all_h = np.unique(np.concatenate([grid.times_h for grid in grids]))
    ends_h, start = [], 0
    while start < len(all_h):
        start = int(np.searchsorted(all_h, all_h[start] + within_h, side="right"))
        ends_h.append(all_h[start - 1])
    rounds_h = np.array(ends_h)
    return [
        Grid.of(np.unique(rounds_h[count_index(rounds_h, grid.times_h)]), grid.every_h)
        for grid in grids
    ]
