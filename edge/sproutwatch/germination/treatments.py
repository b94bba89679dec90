"""Curves, means and comparisons per treatment, with the dish as the replicate."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

import numpy as np

from sproutwatch.germination.caveats import Caveat, design_caveats, timing_caveats
from sproutwatch.germination.contrasts import (
    Difference,
    Mean,
    OverallTest,
    Reading,
    mean_of,
    overall_test,
    pairwise_differences,
)
from sproutwatch.germination.counting import count_onsets, even_step_h
from sproutwatch.germination.indices import SCALAR_INDEX_NAMES
from sproutwatch.germination.replicates import (
    COMPARED_MEASURES,
    MEASURES,
    CountSeries,
    DishOnsets,
    dish_measures,
    dish_percent,
)
from sproutwatch.germination.survival import Rise, percent_at, turnbull

# Beyond this the pairs run into hundreds, which nobody reads and no adjustment leaves any power.
MAX_PAIRED_TREATMENTS = 16


@dataclass(frozen=True)
class Curves:
    """Cumulative percent at each time of the common grid. Empty if no dish has times."""

    pooled: list[float]  # all seeds together, each counted when first seen germinated
    kaplan_meier: list[float]  # all seeds together, from their intervals
    dish_mean: list[Mean]  # of each dish's own Kaplan-Meier curve


@dataclass(frozen=True)
class TreatmentSummary:
    treatment: str
    dishes: int
    seeds: int
    curves: Curves
    rises: list[Rise]  # the Kaplan-Meier curve exactly, over all that was observed
    measures: dict[str, Mean]  # from the intervals
    indices: dict[str, Mean]  # the means of the dishes' own indices


@dataclass(frozen=True)
class DishMeasures:
    """The numbers that the tests rest on, so that they can be checked elsewhere."""

    name: str
    treatment: str
    rig: str
    experiment: str
    measures: dict[str, float | None]


@dataclass(frozen=True)
class Comparison:
    measure: str
    overall: OverallTest
    pairs: list[Difference]


@dataclass(frozen=True)
class Statistics:
    """Everything per treatment. `times_h` is the curves' grid, and `every_h` any even step.

    With nothing to summarise, only `caveats` has anything in it.
    """

    caveats: list[Caveat]
    every_h: float | None = None
    until_h: float | None = None
    times_h: list[float] = field(default_factory=list)
    dishes: list[DishMeasures] = field(default_factory=list)
    treatments: list[TreatmentSummary] = field(default_factory=list)
    comparisons: list[Comparison] = field(default_factory=list)

    def as_dict(self) -> dict[str, Any]:
        """Plain values with no NaN or infinity, ready for strict JSON."""
        return asdict(self)


class _Replicate(NamedTuple):
    dish: DishOnsets
    counts: CountSeries
    measured: DishMeasures


def summarise_treatments(
    dishes: Sequence[DishOnsets],
    every_h: float | None = None,
    until_h: float | None = None,
    index_unit_h: float = 1,
) -> Statistics:
    """Curves, means and comparisons, up to the latest end that all dishes support.

    `every_h` and `until_h` make the counts coarser and shorter, for dishes that bring none of their
    own. The indices, alone, are in units of `index_unit_h` hours.
    """
    counted = [(dish, dish.counted(every_h, until_h)) for dish in dishes]
    usable = [pair for pair in counted if _is_usable(*pair)]
    caveats = [_left_out(dish) for dish, counts in counted if not _is_usable(dish, counts)]
    if not usable:
        return Statistics([*caveats, Caveat("no_data", "The dishes share no counting time yet.")])
    end_h, times_h = _common_grid_h(usable)
    groups: dict[str, list[_Replicate]] = {}
    measured = []
    for dish, counts in usable:
        labels = dish.name, dish.treatment, dish.rig, dish.experiment
        measured.append(DishMeasures(*labels, dish_measures(dish, counts, end_h)))
        groups.setdefault(dish.treatment, []).append(_Replicate(dish, counts, measured[-1]))

    caveats += design_caveats([dish for dish, _ in usable])
    caveats += timing_caveats(usable, end_h)
    caveats += _partial_means(groups)
    if len(groups) > MAX_PAIRED_TREATMENTS:
        text = f"With over {MAX_PAIRED_TREATMENTS} treatments, pairs are not compared."
        caveats.append(Caveat("too_many_pairs", text))
    return Statistics(
        caveats=caveats,
        every_h=even_step_h(times_h),
        until_h=end_h or None,
        times_h=times_h.tolist(),
        dishes=measured,
        treatments=[_summary(group, times_h, index_unit_h) for group in groups.values()],
        comparisons=compare_treatments(measured) if len(groups) > 1 else [],
    )


def compare_treatments(dishes: Sequence[DishMeasures]) -> list[Comparison]:
    """One comparison per measure, over the dishes that have a value for it."""
    comparisons, paired = [], len({d.treatment for d in dishes}) <= MAX_PAIRED_TREATMENTS
    for measure in COMPARED_MEASURES:
        values = [(dish, dish.measures[measure]) for dish in dishes]
        readings = [Reading(d.treatment, d.rig, value) for d, value in values if value is not None]
        pairs = pairwise_differences(readings) if paired else []
        comparisons.append(Comparison(measure, overall_test(readings), pairs))
    return comparisons


def _is_usable(dish: DishOnsets, counts: CountSeries) -> bool:
    if not counts.seeds:
        return False
    return not counts.timed or (len(counts.times_h) > 0 and dish.known_until_h() > 0)


def _common_grid_h(counted: list[tuple[DishOnsets, CountSeries]]) -> tuple[float, np.ndarray]:
    """The earliest end, and up to it the times of the dish that was counted least often."""
    dated = [(dish, counts) for dish, counts in counted if len(counts.times_h)]
    ends_h = [counts.through(dish.known_until_h()).times_h[-1] for dish, counts in dated]
    end_h = float(min(ends_h, default=0))
    grids_h = [counts.through(end_h).times_h for _, counts in dated if counts.timed]
    return end_h, np.minimum(min(grids_h, key=len, default=np.empty(0)), end_h)


def _left_out(dish: DishOnsets) -> Caveat:
    why = "has not been observed for long enough" if dish.seeds else "has no counted seeds"
    return Caveat("dish_left_out", f"Dish {dish.name} of {dish.treatment} {why}, and is left out.")


def _summary(group: list[_Replicate], times_h: np.ndarray, index_unit_h: float) -> TreatmentSummary:
    timed = [one for one in group if one.counts.timed]
    rises = turnbull([seed for one in timed for seed in one.dish.seeds])
    measures = [one.measured.measures for one in group]
    indices: list[dict[str, Any]] = [one.counts.indices(index_unit_h) for one in group]
    return TreatmentSummary(
        treatment=group[0].dish.treatment,
        dishes=len(group),
        seeds=sum(one.counts.seeds for one in group),
        curves=_curves(timed, rises, times_h) if timed else Curves([], [], []),
        rises=rises,
        measures={name: _mean(name, [own[name] for own in measures]) for name in MEASURES},
        indices={name: _mean(name, [own[name] for own in indices]) for name in SCALAR_INDEX_NAMES},
    )


def _curves(group: list[_Replicate], rises: list[Rise], times_h: np.ndarray) -> Curves:
    germinated = sum(count_onsets(times_h, one.counts.onsets_h) for one in group)
    each_dish = np.array([dish_percent(one.dish, times_h) for one in group])
    return Curves(
        pooled=(100 * np.cumsum(germinated) / sum(one.counts.seeds for one in group)).tolist(),
        kaplan_meier=percent_at(rises, times_h).tolist(),
        dish_mean=[mean_of(column, limits=(0, 100)) for column in each_dish.T.tolist()],
    )


def _mean(name: str, values: Sequence[float | None]) -> Mean:
    if name.endswith("_sown_h") and None in values:
        # The dishes that never got there are the slowest, so a mean of the rest would flatter.
        return Mean(dishes=sum(value is not None for value in values))
    percents = ("germ_percent", "peak_germ_percent", "weight_germ_percent")
    ceiling = 100 if name in percents else 1 if name == "germ_synchrony" else np.inf
    return mean_of(values, limits=(0, ceiling))


def _partial_means(groups: dict[str, list[_Replicate]]) -> Iterator[Caveat]:
    for treatment, group in groups.items():
        timed = [one.measured.measures for one in group if one.counts.timed]
        if dead := sum(measures["mean_germ_time_h"] is None for measures in timed):
            yield Caveat(
                "partial_mean",
                f"Nothing germinated in {dead} of the {len(group)} dishes of {treatment}; "
                "they are not in its mean time or t50.",
            )
