"""Tables of seeds and dishes. Each row states its grid, end, time zero, status and flags."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import astuple, replace
from typing import Any

import numpy as np

from sproutwatch.counts.tables import hill_names
from sproutwatch.design import LABELS
from sproutwatch.germination.counting import ROUNDING_H, CountSchedule
from sproutwatch.germination.indices import INDEX_NAMES
from sproutwatch.germination.percentiles import SOWN_SHARES
from sproutwatch.germination.recounting import PAPER_INTERVALS_H, IntervalEffect, compare_intervals
from sproutwatch.results.model import Results
from sproutwatch.results.schedule import BOTH_ENDS, DishCounts
from sproutwatch.results.summary import VIGOUR, DishSummary, SeedSummary, Summary
from sproutwatch.util.tables import Sheet

_CONTEXT = (
    *LABELS,
    *("seeds_found", "dish_excluded", "time_unit", "count_every", "first_count", "until"),
    *("time_zero", "time_zero_at", "status", "flags", "rig", "experiment", "run", "model"),
    *("criterion", "set_length_mm"),
)


def _dishes(
    summaries: Sequence[Summary], schedule: CountSchedule
) -> Iterator[tuple[DishCounts, list[Any]]]:
    """Each dish, with its cells under `_CONTEXT`."""
    for summary in summaries:
        for dish in summary.all_dishes:
            source = [summary.rig, summary.experiment_id, summary.run, summary.model_of(dish)]
            source += [summary.criterion, summary.set_length_mm]
            counted = DishCounts(dish, schedule)
            design = [*(getattr(dish, name) for name in LABELS), dish.seeds_found, dish.excluded]
            grid = [schedule.unit, counted.every, next(iter(counted.times), None), counted.until]
            state = [dish.time_zero, dish.time_zero_at, summary.status, counted.flags]
            yield counted, [*design, *grid, *state, *source]


def seeds_sheet(summaries: Sequence[Summary], schedule: CountSchedule) -> Sheet:
    """A row for each seed. Intervals are as observed; only `counted_h` follows the schedule."""
    header = ["dish", "seed", "x", "y", "germinated", "last_ungerminated_h", "germinated_h"]
    header += ["counted_h", "confidence", "seed_flags", "excluded", *VIGOUR, *_CONTEXT]
    return header, [
        [
            *(counted.dish.name, seed.number, seed.x, seed.y, int(seed.germinated)),
            *(seed.last_ungerminated_h, seed.germinated_h, counted.counted_h(seed)),
            *(seed.confidence, seed.flags, seed.excluded),
            *(*(getattr(seed, name) for name in VIGOUR), *context),
        ]
        for counted, context in _dishes(summaries, schedule)
        for seed in counted.dish.seeds
    ]


def radicles_sheet(results: Results, schedule: CountSchedule) -> Sheet:
    """Each radicle in millimetres, with a column for each picture's hour; empty where unknown."""
    contexts = {counted.dish.name: context for counted, context in _dishes([results], schedule)}
    seeds = []
    for dish in results.dishes:
        hours = {f: round(dish.hours_at(results.captures[f].at_s), 2) for f in dish.locator.poses}
        for seed in dish.seeds:
            seen_h = [hours[frame] for frame in seed.observations.frames.tolist()]
            labels = [dish.name, seed.number, seed.excluded, *contexts[dish.name]]
            seeds.append((labels, dict(zip(seen_h, seed.radicle_lengths_mm.tolist(), strict=True))))
    times_h = sorted({hour for _, lengths_mm in seeds for hour in lengths_mm})
    header = ["dish", "seed", "excluded", *_CONTEXT, *(f"{hour:g}h" for hour in times_h)]
    return header, [[*labels, *map(lengths_mm.get, times_h)] for labels, lengths_mm in seeds]


def dishes_sheet(summaries: Sequence[Summary], schedule: CountSchedule) -> Sheet:
    earliest = [f"earliest_{name}" for name in BOTH_ENDS]
    return ["dish", "seeds", "germinated", *INDEX_NAMES, *SOWN_SHARES, *earliest, *_CONTEXT], [
        [
            *(counted.dish.name, counted.dish.seed_count, counted.germinated),
            *(*counted.indices.values(), *counted.earliest.values(), *context),
        ]
        for counted, context in _dishes(summaries, schedule)
    ]


def counts_sheet(summaries: Sequence[Summary], schedule: CountSchedule) -> Sheet:
    """Seeds newly germinated at each time; `NA` where a dish was not counted then."""
    dishes = list(_dishes(summaries, schedule))
    times = sorted({time for counted, _ in dishes for time in counted.times.tolist()}) or [0.0]
    rows = []
    for counted, context in dishes:
        counts = dict(zip(counted.times.tolist(), counted.counts.tolist(), strict=True))
        cells = [counts.get(time, "NA") for time in times]
        rows.append([counted.dish.name, *context, "partial", counted.dish.seed_count, *cells])
    names = [np.format_float_positional(time, trim="-") + schedule.unit for time in times]
    return ["dish", *_CONTEXT, "counted_as", "seeds", *names], rows


def common_counts_sheet(summaries: Sequence[Summary], schedule: CountSchedule) -> Sheet:
    """Counts with no `NA`: the dishes that count, at shared times and up to the earliest end."""
    kept = [
        summary.model_copy(update={"all_dishes": list(filter(_counts, summary.all_dishes))})
        for summary in summaries
    ]
    grids = [dish.grid for summary in kept for dish in summary.all_dishes]
    until_h = min([*(grid.end_h for grid in grids), schedule.until_h or np.inf])
    common = replace(schedule, until_h=until_h)
    if len({common.times_h(grid.times_h).tobytes() for grid in grids}) > 1:
        common = replace(common, every_h=max(grid.every_h for grid in grids))
    return counts_sheet(kept, common)


def _counts(dish: DishSummary) -> bool:
    return bool(dish.seed_count and dish.grid.steps and not dish.excluded)


def drcte_sheet(summaries: Sequence[Summary], schedule: CountSchedule) -> Sheet:
    """Onset intervals for R's drcte, without exclusions, since it would fit whatever it gets."""
    rows = []
    for counted, context in _dishes(summaries, schedule):
        seeds = counted.dish.counted_seeds if counted.until and not counted.dish.excluded else []
        for bounds_h, count in sorted(Counter(_bounds_h(s, counted) for s in seeds).items()):
            before, after = map(schedule.in_unit, bounds_h)
            rows.append([counted.dish.name, before, "Inf" if after == np.inf else after, count])
            rows[-1] += context
    return ["dish", "timeBef", "timeAf", "count", *_CONTEXT], rows


def _bounds_h(seed: SeedSummary, counted: DishCounts) -> tuple[float, float]:
    """A seed's interval, as the schedule's counts would have shown it."""
    before_h, counted_h = max(seed.last_ungerminated_h or 0, 0), counted.counted_h(seed)
    after_h = np.inf if counted_h is None or seed.germinated_h is None else seed.germinated_h
    if counted.schedule.every_h:
        earlier_h = counted.times_h[counted.times_h < (counted_h or np.inf)]
        seen_h = counted.dish.grid.nominal_h(before_h) or 0
        return earlier_h[earlier_h <= seen_h + ROUNDING_H].max(initial=0), counted_h or np.inf
    if counted.schedule.until_h:
        before_h = min(before_h, counted.times_h[-1])
    # A radicle in a picture at time zero still needs an interval with a width.
    return before_h, after_h if after_h > before_h else counted_h or np.inf


def hill_sheet(summaries: Sequence[Summary], schedule: CountSchedule) -> Sheet:
    from sproutwatch.germination.hill import fit_hill  # scipy takes long to import

    rows = []
    for counted, context in _dishes(summaries, schedule):
        fit = astuple(fit_hill(counted.times, counted.counts, counted.series.seeds))
        rows.append([counted.dish.name, *(fit if counted.dish.timed else [None] * len(fit))])
        rows[-1] += context
    return ["dish", *hill_names(), *_CONTEXT], rows


def intervals_sheet(summaries: Sequence[Summary], schedule: CountSchedule) -> Sheet:
    """How far each index would be off had the dishes been counted every 6, 12 or 24 h."""
    header = ["dish", "index", "coarse_every", "compared_until", "value", "coarse_value"]
    return [*header, "difference", "difference_percent", *_CONTEXT], [
        [counted.dish.name, *astuple(effect), *context]
        for counted, context in _dishes(summaries, schedule)
        for effect in _interval_effects(counted)
    ]


def _interval_effects(counted: DishCounts) -> list[IntervalEffect]:
    if not (counted.dish.seed_count and counted.every_h and counted.dish.timed):
        return []
    # Captures that are out of step with time zero miss the whole hours. Both sides are therefore
    # counted at multiples of the interval, each count seeing the last picture before it.
    schedule = counted.schedule
    fine = DishCounts(counted.dish, replace(schedule, every_h=counted.every_h))
    intervals = [schedule.in_unit(hours) or 0 for hours in PAPER_INTERVALS_H]
    return compare_intervals(fine.times, fine.counts, counted.dish.seed_count, intervals)
