"""A dish, counted on the schedule and in the unit that a reader asks for."""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np

from sproutwatch.errors import SproutwatchError
from sproutwatch.flags import DishFlag
from sproutwatch.germination.counting import CountSchedule, count_index, even_step_h
from sproutwatch.germination.indices import IndexValue
from sproutwatch.germination.recounting import TIME_TOLERANCE
from sproutwatch.germination.replicates import CountSeries
from sproutwatch.results.grid import Grid
from sproutwatch.results.summary import DishSummary, SeedSummary
from sproutwatch.util.times import UNIT_H

# The indices that are also given with each onset at the start of its interval.
BOTH_ENDS = ("mean_germ_time", "t50_coolbear")


def check_schedule(schedule: CountSchedule, grid: Grid) -> None:
    """Refuse counts that would fall now on and now between evenly spaced pictures."""
    if schedule.every_h is None or grid.uneven_h or grid.steps < 2:
        return
    steps = schedule.every_h / grid.every_h
    if not math.isclose(steps, round(steps), rel_tol=TIME_TOLERANCE):
        raise SproutwatchError(
            f"--count-every must be a multiple of the {grid.every_h:g} h between captures"
        )


class DishCounts:
    """A dish's counts and indices. `times`, `every`, `until` are in the schedule's unit."""

    def __init__(self, dish: DishSummary, schedule: CountSchedule | None = None) -> None:
        self.dish, self.schedule = dish, schedule or CountSchedule()
        own_times_h = np.empty(0) if dish.seed_count is None else dish.grid.times_h
        self.times_h = self.schedule.times_h(own_times_h)
        self.times = (self.times_h / UNIT_H[self.schedule.unit]).round(12)
        # A schedule may end before the dish's first count.
        in_schedule = len(self.times_h) or not dish.grid.steps
        self._counted = dish.germinated_count is not None and in_schedule
        seeds = dish.counted_seeds if self._counted else []
        onsets_h = [seed.counted_h or 0 for seed in seeds if seed.germinated]
        self.series = CountSeries(self.times_h, onsets_h, len(seeds), dish.timed)
        self.counts = self.series.newly_germinated

    def counted_h(self, seed: SeedSummary) -> float | None:
        """The time of the count that finds the seed germinated, if one does."""
        if seed.counted_h is None:
            return None
        index = count_index(self.times_h, seed.counted_h)
        return float(self.times_h[index]) if index < len(self.times_h) else None

    @property
    def germinated(self) -> int | None:
        return self.series.germinated if self._counted else None

    @property
    def every_h(self) -> float | None:
        """The step between the counts, if they have one."""
        if not len(self.times_h):
            return None
        if self.dish.grid.uneven_h or not self.dish.timed:
            return self.schedule.every_h or even_step_h(self.times_h)
        return self.schedule.every_h or self.dish.grid.every_h

    @property
    def every(self) -> float | None:
        return self.schedule.in_unit(self.every_h)

    @property
    def until(self) -> float | None:
        return float(self.times[-1]) if len(self.times) else None

    @cached_property
    def indices(self) -> dict[str, IndexValue]:
        return self.series.indices(UNIT_H[self.schedule.unit])

    @cached_property
    def earliest_series(self) -> CountSeries:
        """The counts with each onset at the start of its interval instead of the end."""
        seeds = [seed for seed in self.dish.counted_seeds if self.counted_h(seed) is not None]
        starts_h = [self.dish.grid.counted_h(seed.last_ungerminated_h) or 0 for seed in seeds]
        return replace(self.series, onsets_h=starts_h)

    @cached_property
    def earliest(self) -> dict[str, IndexValue]:
        indices = self.earliest_series.indices(UNIT_H[self.schedule.unit])
        return {name: indices[name] for name in BOTH_ENDS}

    @property
    def flags(self) -> tuple[str, ...]:
        dish, until_h = self.dish, self.schedule.until_h or 0
        raised = {
            DishFlag.ENDED_EARLY: dish.seed_count
            and dish.grid.end_h + dish.grid.every_h <= until_h,
            DishFlag.GERMINATED_LATER: (self.germinated or 0) < (dish.germinated_count or 0),
        }
        return (*dish.flags, *(flag.value for flag, is_raised in raised.items() if is_raised))
