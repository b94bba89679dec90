"""Curves, means and comparisons per treatment, with the dish as the replicate."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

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
from sproutwatch.germination.counting import count_on_grid
from sproutwatch.germination.indices import INDEX_NAMES, SCALAR_INDEX_NAMES, compute_index_rows
from sproutwatch.germination.replicates import (
    COMPARED_MEASURES,
    MEASURES,
    DishOnsets,
    common_grid_h,
    curve_measures,
    dish_percent,
)
from sproutwatch.germination.survival import Rise, percent_at, turnbull

# Beyond this the pairs run into hundreds, which nobody reads and no adjustment leaves any power.
MAX_PAIRED_TREATMENTS = 16


@dataclass(frozen=True)
class Curves:
    """Cumulative percent at each time of the common grid."""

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
    indices: dict[str, Mean]  # from when seeds were first seen germinated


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
    """With nothing to summarise, the grid is None and only `caveats` has anything in it."""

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


def summarise_treatments(
    dishes: Sequence[DishOnsets],
    every_h: float | None = None,
    until_h: float | None = None,
    index_unit_h: float = 1,
) -> Statistics:
    """Everything per treatment, on the finest grid and latest end that all dishes support.

    `every_h` and `until_h` can make the grid coarser and shorter, never finer or longer. The
    indices, alone, are in units of `index_unit_h` hours.
    """
    usable = [dish for dish in dishes if _is_usable(dish)]
    caveats = [_left_out(dish) for dish in dishes if not _is_usable(dish)]
    step_h, times_h = common_grid_h(usable, every_h, until_h) if usable else (0.0, np.empty(0))
    if not len(times_h):
        return Statistics([*caveats, Caveat("no_data", "The dishes share no counting time yet.")])
    curves = np.array([dish_percent(dish, times_h) for dish in usable])
    measured = [
        DishMeasures(d.name, d.treatment, d.rig, d.experiment, curve_measures(times_h, curve))
        for d, curve in zip(usable, curves, strict=True)
    ]
    summaries = []
    for name in dict.fromkeys(dish.treatment for dish in usable):
        own = [index for index, dish in enumerate(usable) if dish.treatment == name]
        group, measures = [usable[index] for index in own], [measured[index] for index in own]
        summaries.append(_summary(group, measures, curves[own], step_h, times_h, index_unit_h))
    end_h = float(times_h[-1])
    caveats += [*design_caveats(usable), *timing_caveats(usable, step_h, end_h)]
    caveats += _partial_means(summaries)
    if len(summaries) > MAX_PAIRED_TREATMENTS:
        text = f"With over {MAX_PAIRED_TREATMENTS} treatments, pairs are not compared."
        caveats.append(Caveat("too_many_pairs", text))
    comparisons = compare_treatments(measured) if len(summaries) > 1 else []
    return Statistics(caveats, step_h, end_h, times_h.tolist(), measured, summaries, comparisons)


def compare_treatments(dishes: Sequence[DishMeasures]) -> list[Comparison]:
    """One comparison per measure, over the dishes that have a value for it."""
    comparisons, paired = [], len({d.treatment for d in dishes}) <= MAX_PAIRED_TREATMENTS
    for measure in COMPARED_MEASURES:
        values = [(dish, dish.measures[measure]) for dish in dishes]
        readings = [Reading(d.treatment, d.rig, value) for d, value in values if value is not None]
        pairs = pairwise_differences(readings) if paired else []
        comparisons.append(Comparison(measure, overall_test(readings), pairs))
    return comparisons


def _is_usable(dish: DishOnsets) -> bool:
    return bool(dish.seeds) and dish.known_until_h() >= dish.interval_h * (1 - 1e-5)


def _left_out(dish: DishOnsets) -> Caveat:
    why = "has not been observed for long enough" if dish.seeds else "has no counted seeds"
    return Caveat("dish_left_out", f"Dish {dish.name} of {dish.treatment} {why}, and is left out.")


def _summary(
    dishes: list[DishOnsets],
    measured: list[DishMeasures],
    curves: np.ndarray,
    every_h: float,
    times_h: np.ndarray,
    index_unit_h: float,
) -> TreatmentSummary:
    seeds = [len(dish.seeds) for dish in dishes]
    counts = np.array([_counts(dish, every_h, times_h[-1]) for dish in dishes])
    rises = turnbull([seed for dish in dishes for seed in dish.seeds])
    return TreatmentSummary(
        treatment=dishes[0].treatment,
        dishes=len(dishes),
        seeds=sum(seeds),
        curves=Curves(
            pooled=(100 * counts.sum(axis=0).cumsum() / sum(seeds)).tolist(),
            kaplan_meier=percent_at(rises, times_h).tolist(),
            dish_mean=[mean_of(column, limits=(0, 100)) for column in curves.T.tolist()],
        ),
        rises=rises,
        measures={name: _mean(name, [d.measures[name] for d in measured]) for name in MEASURES},
        indices=_index_means(times_h / index_unit_h, counts, seeds),
    )


def _counts(dish: DishOnsets, every_h: float, until_h: float) -> np.ndarray:
    onsets_h = [seed.germinated_h for seed in dish.seeds if seed.germinated_h is not None]
    return count_on_grid(onsets_h, every_h, until_h)[1]


def _index_means(times: np.ndarray, counts: np.ndarray, seeds: list[int]) -> dict[str, Mean]:
    rows = compute_index_rows(times, counts, seeds)
    columns = dict(zip(INDEX_NAMES, zip(*rows, strict=True), strict=True))
    return {name: _mean(name, columns[name]) for name in SCALAR_INDEX_NAMES}


def _mean(name: str, values: Sequence[float | None]) -> Mean:
    if name.endswith("_sown_h") and None in values:
        # The dishes that never got there are the slowest, so a mean of the rest would flatter.
        return Mean(dishes=sum(value is not None for value in values))
    percents = ("germ_percent", "peak_germ_percent", "weight_germ_percent")
    ceiling = 100 if name in percents else 1 if name == "germ_synchrony" else np.inf
    return mean_of(values, limits=(0, ceiling))


def _partial_means(summaries: Sequence[TreatmentSummary]) -> Iterator[Caveat]:
    for summary in summaries:
        if dead := summary.dishes - summary.measures["mean_germ_time_h"].dishes:
            yield Caveat(
                "partial_mean",
                f"Nothing germinated in {dead} of the {summary.dishes} dishes of "
                f"{summary.treatment}; they are not in its mean time or t50.",
            )
