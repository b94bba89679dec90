"""A dish as one replicate: its onsets, the grid that dishes share, and its summary measures."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sproutwatch.germination.counting import grid_times
from sproutwatch.germination.percentiles import SOWN_SHARES, time_to_reach
from sproutwatch.germination.survival import SeedOnset, percent_at, turnbull

COMPARED_MEASURES = ("germ_percent", "mean_germ_time_h", "t50_h", "restricted_mean_time_h")
MEASURES = (*COMPARED_MEASURES, *(f"{name}_h" for name in SOWN_SHARES))


@dataclass(frozen=True)
class DishOnsets:
    """One dish, less its excluded seeds. Hours count from its own sowing."""

    name: str
    treatment: str
    rig: str
    model: str
    interval_h: float
    end_h: float  # of its last usable picture
    seeds: tuple[SeedOnset, ...]
    experiment: str = ""

    def known_until_h(self) -> float:
        """`end_h`, or the earlier hour at which the ungerminated seeds all went out of sight.

        That happens when a run ends at night. One straggler that is lost does not end the dish.
        """
        bounds_h = [seed.bounds_h() for seed in self.seeds]
        waiting_h = [after_h for after_h, by_h in bounds_h if by_h == np.inf]
        last_h = max(after_h if by_h == np.inf else by_h for after_h, by_h in bounds_h)
        ended = waiting_h.count(last_h) >= min(2, len(self.seeds))
        return min(self.end_h, last_h) if ended else self.end_h


def common_grid_h(
    dishes: Sequence[DishOnsets], every_h: float | None = None, until_h: float | None = None
) -> tuple[float, np.ndarray]:
    """The step and times that all dishes support: no finer or longer than any, or than asked."""
    step_h = max([dish.interval_h for dish in dishes] + [every_h or 0])
    end_h = min(dish.known_until_h() for dish in dishes)
    return step_h, grid_times(step_h, end_h if until_h is None else min(end_h, until_h))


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
