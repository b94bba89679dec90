"""A summary's dishes, counted on the grid and in the unit that a reader asks for."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sproutwatch.errors import SproutwatchError
from sproutwatch.germination.counting import grid_times
from sproutwatch.germination.indices import IndexValue, compute_indices
from sproutwatch.germination.percentiles import sown_times
from sproutwatch.germination.recounting import TIME_TOLERANCE
from sproutwatch.results.summary import DishSummary, Grid, SeedSummary
from sproutwatch.util.times import UNIT_H, option_time

BOTH_ENDS = ("mean_germ_time", "t50_coolbear")


@dataclass(frozen=True)
class CountSchedule:
    """The default is every capture, to each dish's own end, in hours."""

    every_h: float | None = None
    until_h: float | None = None
    unit: str = "h"

    @classmethod
    def parse(cls, count_every: str | None, until: str | None, unit: str = "h") -> "CountSchedule":
        every_h = option_time("--count-every", count_every, "h") if count_every else None
        until_h = option_time("--until", until, "h") if until else None
        if every_h and until_h and until_h < every_h:
            raise SproutwatchError(f"--until {until} is before the first count, at {count_every}")
        return cls(every_h, until_h, unit)

    def check(self, interval_h: float) -> None:
        """Counts are never interpolated, so they can only be made when pictures were."""
        steps = (self.every_h or interval_h) / interval_h
        if not math.isclose(steps, round(steps), rel_tol=TIME_TOLERANCE):
            raise SproutwatchError(
                f"--count-every must be a multiple of the {interval_h:g} h between captures"
            )

    def times_h(self, grid: Grid) -> np.ndarray:
        end_h = min(grid.end_h, self.until_h or math.inf) + 1e-8
        if self.every_h:
            return grid_times(self.every_h, end_h)
        return grid.times_h[grid.times_h <= end_h]

    def in_unit(self, hours: float | None) -> float | None:
        return None if hours is None else round(hours / UNIT_H[self.unit], 12)


class DishCounts:
    """`times` and the indices are in the counting's unit. A dish with no count has no times."""

    def __init__(self, dish: DishSummary, schedule: CountSchedule) -> None:
        self.dish, self.schedule = dish, schedule
        self.times_h = np.empty(0) if dish.seeds is None else schedule.times_h(dish.grid)
        self.times = (self.times_h / UNIT_H[schedule.unit]).round(12)
        self._seen = [seed for seed in dish.counted_onsets if self.counted_h(seed) is not None]
        self.counts = self._count([seed.counted_h or 0 for seed in self._seen])

    def counted_h(self, seed: SeedSummary) -> float | None:
        """The time of the count that finds the seed germinated, if one does."""
        if seed.counted_h is None:
            return None
        step = np.searchsorted(self.times_h, seed.counted_h - 1e-8)
        return float(self.times_h[step]) if step < len(self.times_h) else None

    @property
    def germinated(self) -> int | None:
        return len(self._seen) if len(self.times) else None

    @property
    def every(self) -> float | None:
        every_h = self.schedule.every_h or self.dish.grid.every_h
        return self.schedule.in_unit(every_h) if len(self.times) else None

    @property
    def until(self) -> float | None:
        return float(self.times[-1]) if len(self.times) else None

    @cached_property
    def indices(self) -> dict[str, IndexValue]:
        series = self.times, self.counts, self.dish.seeds or 0
        return {**compute_indices(*series), **sown_times(*series)}

    @cached_property
    def earliest_counts(self) -> np.ndarray:
        """With each onset at the start of its interval instead of the end."""
        slack_h = self.dish.grid.every_h / 2
        return self._count(
            [min((s.last_ungerminated_h or 0) - slack_h, s.counted_h or 0) for s in self._seen]
        )

    @cached_property
    def earliest(self) -> dict[str, IndexValue]:
        indices = compute_indices(self.times, self.earliest_counts, self.dish.seeds or 0)
        return {name: indices[name] for name in BOTH_ENDS}

    @property
    def flags(self) -> tuple[str, ...]:
        grid, until_h = self.dish.grid, self.schedule.until_h or 0
        raised = {
            "ended_early": self.dish.seeds is not None and grid.end_h + grid.every_h <= until_h,
            "germinated_later": len(self._seen) < (self.dish.germinated or 0),
        }
        return (*self.dish.flags, *(flag for flag, is_raised in raised.items() if is_raised))

    def _count(self, onsets_h: list[float]) -> np.ndarray:
        steps = np.searchsorted(self.times_h, np.array(onsets_h) - 1e-8)
        return np.bincount(steps, minlength=len(self.times_h))
