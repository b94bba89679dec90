"""What the figures show. The report draws these as inline SVG, and `export` with matplotlib."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from sproutwatch.flags import DishFlag
from sproutwatch.germination.treatments import Statistics
from sproutwatch.results.schedule import DishCounts
from sproutwatch.util.times import UNIT_H

# Okabe and Ito's, less the yellow that is lost on white. Dashes tell further lines apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_DASHES = ((), (6, 3), (1.5, 2.5), (8, 3, 1.5, 3))
_MAX_LINES_NAMED = len(COLOURS) * len(_DASHES)
_TICK_STEPS = {"h": (1, 2, 3, 6, 12, 24, 48, 96, 168), "d": (0.25, 0.5, 1, 2, 7, 14)}


@dataclass(frozen=True)
class Line:
    """A curve of cumulative percent. `band` is a low and a high edge, with times of its own."""

    label: str
    style: int
    times: np.ndarray
    percent: np.ndarray
    band: tuple[np.ndarray, np.ndarray, np.ndarray] | None = None
    dish: str = ""

    @property
    def colour(self) -> str:
        return COLOURS[self.style % len(COLOURS)]

    @property
    def dashes(self) -> tuple[float, ...]:
        return _DASHES[self.style // len(COLOURS) % len(_DASHES)]


@dataclass(frozen=True)
class Chart:
    """A set of curves with their axes, for the report, matplotlib or the page to draw."""

    title: str
    caption: str
    unit: str
    end: float
    lines: list[Line]
    assumed_zero: bool
    gaps: list[tuple[float, float]] = field(default_factory=list)

    @property
    def time_label(self) -> str:
        return f"Time since {'assumed ' if self.assumed_zero else ''}sowing ({self.unit})"

    @property
    def legend(self) -> list[Line]:
        named = list({line.label: line for line in self.lines if line.label}.values())
        return named if len(named) <= _MAX_LINES_NAMED else []

    def ticks(self, most: int) -> list[float]:
        """Up to `most` ticks, at whole days or at hours that divide one."""
        rounded = 10 ** math.ceil(math.log10(self.end / most))
        fitting = [step for step in _TICK_STEPS[self.unit] if self.end / step <= most]
        step = fitting[0] if fitting and self.end >= 2 * fitting[0] else rounded
        return np.arange(0, self.end * 1.0001, step).tolist()


def dish_charts(dishes: Sequence[DishCounts]) -> list[Chart]:
    """A chart for each dish that has a curve, all on the same axes."""
    counted = [dish for dish in dishes if _has_curve(dish)]
    end = max((dish.until or 0 for dish in counted), default=0)
    return [_dish_chart(dish, end) for dish in counted]


def _has_curve(counted: DishCounts) -> bool:
    return bool(counted.dish.seed_count and counted.until and counted.dish.timed)


def _dish_chart(counted: DishCounts, end: float) -> Chart:
    dish, unit = counted.dish, counted.schedule.unit
    earliest = counted.earliest_series.newly_germinated
    moved = (counted.counts > 0) | (earliest > 0)
    times, percent = _stairs(counted, counted.counts, moved)
    band = times, percent, _stairs(counted, earliest, moved)[1]
    gaps = np.clip(np.reshape(dish.gaps_h, (-1, 2)) / UNIT_H[unit], 0, end).tolist()
    title = dish.name + (" (excluded)" if dish.excluded else "")
    line = Line("", 0, times, percent, band)
    return Chart(title, dish.treatment, unit, end, [line], dish.time_zero == "assumed", gaps)


def _stairs(
    counted: DishCounts, counts: np.ndarray, moved: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The corners of a step curve: a few dozen points in place of one a capture."""
    percent = np.r_[0, 100 * counts.cumsum()[moved] / counted.series.seeds]
    return np.r_[0, np.repeat(counted.times[moved], 2), counted.times[-1]], np.repeat(percent, 2)


def overview_chart(dishes: Sequence[DishCounts], groups: Sequence[str]) -> Chart | None:
    """All dishes that are not excluded: coloured by group, or singly while they are few."""
    shown = [
        (dish, group)
        for dish, group in zip(dishes, groups, strict=True)
        if _has_curve(dish) and not dish.dish.excluded
    ]
    if not shown:
        return None
    few = not any(groups) and len(shown) <= 2 * len(COLOURS)
    labels = [dish.dish.name if few else group for dish, group in shown]
    styles = list(dict.fromkeys([*filter(None, labels), ""]))
    lines = [
        Line(
            label or ("no design" if any(groups) else ""),
            styles.index(label),
            *_stairs(dish, dish.counts, dish.counts > 0),
            dish=dish.dish.name,
        )
        for (dish, _), label in zip(shown, labels, strict=True)
    ]
    caption = "One line a dish. A seed counts when it is first seen germinated."
    end, unit = max(line.times[-1] for line in lines), shown[0][0].schedule.unit
    assumed = any(dish.dish.time_zero == "assumed" for dish, _ in shown)
    return Chart("All dishes", caption, unit, end, lines, assumed)


def treatment_charts(statistics: Statistics | None, unit: str) -> list[Chart]:
    if statistics is None or not statistics.times_h:
        return []
    times = np.r_[0, statistics.times_h] / UNIT_H[unit]
    means, survivals, pooled = [], [], []
    for style, group in enumerate(statistics.treatments):
        if not group.curves.pooled:
            continue
        edges = [(m.mean, m.low, m.high) for m in group.curves.dish_mean]
        mean, low, high = np.array([(0, 0, 0), *edges], float).T
        band = times, np.fmin(low, mean), np.fmax(high, mean)
        means.append(Line(group.treatment, style, times, mean, band))
        survivals.append(Line(group.treatment, style, times, np.r_[0, group.curves.kaplan_meier]))
        stairs = np.repeat(times, 2)[1:], np.repeat(np.r_[0, group.curves.pooled], 2)[:-1]
        pooled.append(Line(group.treatment, style, *stairs))
    assumed = any(caveat.code == DishFlag.TIME_ZERO_ASSUMED for caveat in statistics.caveats)
    charts = (
        ("Mean of the dishes", "Bands are pointwise 95% confidence intervals over dishes.", means),
        ("Kaplan-Meier", "Turnbull’s estimate from the onset intervals of all seeds.", survivals),
        ("Pooled counts", "All seeds, each counted when first seen germinated.", pooled),
    )
    return [Chart(title, text, unit, times[-1], lines, assumed) for title, text, lines in charts]
