"""A dish as one replicate: its counts, its onsets, and its summary measures."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sproutwatch.germination.counting import count_index, count_onsets, grid_times
from sproutwatch.germination.indices import IndexValue, compute_indices
from sproutwatch.germination.percentiles import SOWN_SHARES, sown_times, time_to_reach
from sproutwatch.germination.survival import SeedOnset, percent_at, turnbull

COMPARED_MEASURES = ("germ_percent", "mean_germ_time_h", "t50_h", "restricted_mean_time_h")
MEASURES = (*COMPARED_MEASURES, *(f"{name}_h" for name in SOWN_SHARES))


@dataclass(frozen=True, eq=False)
class CountSeries:
    """The counts of one dish: when it was counted, and when each germinated seed was first found.

    A dish with no baseline is not `timed`: its counts say how many seeds germinated, not when.
    """

    times_h: np.ndarray
    onsets_h: Sequence[float]
    seeds: int
    timed: bool = True

    @property
    def newly_germinated(self) -> np.ndarray:
        return count_onsets(self.times_h, self.onsets_h)

    @property
    def germinated(self) -> int:
        """The seeds germinated by the last count, or in a picture at time zero if there is none."""
        return int(self.newly_germinated.sum()) if len(self.times_h) else len(self.onsets_h)

    @property
    def percent(self) -> float | None:
        return 100 * self.germinated / self.seeds if self.seeds else None

    def indices(self, unit_h: float = 1) -> dict[str, IndexValue]:
        """Every index, and the times to shares of the seeds, in units of `unit_h` hours."""
        series = (self.times_h / unit_h).round(12), self.newly_germinated, self.seeds
        values = {**compute_indices(*series), **sown_times(*series)}
        return {**(values if self.timed else dict.fromkeys(values)), "germ_percent": self.percent}

    def through(self, end_h: float) -> "CountSeries":
        """The series up to its first count at or after `end_h`."""
        return replace(self, times_h=self.times_h[: int(count_index(self.times_h, end_h)) + 1])


@dataclass(frozen=True)
class DishOnsets:
    """One dish, less its excluded seeds. Hours count from its own sowing.

    With no `counts` of its own, it is counted at the multiples of `interval_h`.
    """

    name: str
    treatment: str
    rig: str
    model: str
    interval_h: float
    end_h: float  # of its last usable picture
    seeds: tuple[SeedOnset, ...]
    experiment: str = ""
    counts: CountSeries | None = None

    def counted(self, every_h: float | None, until_h: float | None) -> CountSeries:
        if self.counts:
            return self.counts
        step_h, end_h = max(self.interval_h, every_h or 0), min(self.end_h, until_h or np.inf)
        onsets_h = [seed.germinated_h for seed in self.seeds if seed.germinated_h is not None]
        return CountSeries(grid_times(step_h, end_h), onsets_h, len(self.seeds))

    def known_until_h(self) -> float:
        """`end_h`, or the earlier hour at which the ungerminated seeds all went out of sight.

        That happens when a run ends at night. One straggler that is lost does not end the dish.
        """
        bounds_h = [seed.bounds_h() for seed in self.seeds]
        waiting_h = [after_h for after_h, by_h in bounds_h if by_h == np.inf]
        last_h = max(after_h if by_h == np.inf else by_h for after_h, by_h in bounds_h)
        ended = waiting_h.count(last_h) >= min(2, len(self.seeds))
        return min(self.end_h, last_h) if ended else self.end_h


def dish_measures(dish: DishOnsets, counts: CountSeries, end_h: float) -> dict[str, float | None]:
    """`MEASURES` of a dish, up to its count that takes in `end_h`."""
    counts = counts.through(end_h)
    measures: dict[str, float | None] = dict.fromkeys(MEASURES)
    if counts.timed:
        measures |= curve_measures(counts.times_h, dish_percent(dish, counts.times_h))
        # This one grows with the end time even when nothing germinates, so all must share that.
        times_h = np.minimum(counts.times_h, end_h)
        restricted = curve_measures(times_h, dish_percent(dish, times_h))
        measures["restricted_mean_time_h"] = restricted["restricted_mean_time_h"]
    return measures | {"germ_percent": counts.percent}


def dish_percent(dish: DishOnsets, times_h: np.ndarray) -> np.ndarray:
    return percent_at(turnbull(dish.seeds), times_h)


def curve_measures(times_h: np.ndarray, percent: np.ndarray) -> dict[str, float | None]:
    """`MEASURES` of a curve that starts from zero and is straight between its points."""
    times_h, percent = np.append(0, times_h), np.append(0, percent)
    final = percent[-1]
    summed_h = np.diff(percent) @ (times_h[1:] + times_h[:-1]) / 2
    # A curve that rests at exactly half has its median in the middle of the rest.
    levels = [final / 2, final / 2 + 1e-6, *(100 * share for share in SOWN_SHARES.values())]
    reached_h = time_to_reach(times_h, np.tile(percent, (len(levels), 1)), np.array(levels))
    values = [
        final,
        summed_h / final if final > 0 else np.nan,
        reached_h[:2].mean(),
        (summed_h + (100 - final) * times_h[-1]) / 100,
        *reached_h[2:],
    ]
    return {n: None if np.isnan(v) else float(v) for n, v in zip(MEASURES, values, strict=True)}
