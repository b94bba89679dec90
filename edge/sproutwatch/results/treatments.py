"""Which dishes are replicates of each other, within an experiment or across several."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from sproutwatch.germination.caveats import Caveat
from sproutwatch.germination.replicates import DishOnsets
from sproutwatch.germination.survival import SeedOnset
from sproutwatch.germination.treatments import Statistics, summarise_treatments
from sproutwatch.results.schedule import CountSchedule
from sproutwatch.results.summary import DishSummary, Grid, Summary
from sproutwatch.util.times import UNIT_H

FACTORS = ("species", "lot", "treatment")
_ON_TIME_STEPS = 0.1
_MAX_NAMED = 12


def telling_factors(dishes: Sequence[DishSummary]) -> list[str]:
    """The factors that differ: two species under one treatment are not replicates."""
    stated = [d for d in dishes if not d.excluded and d.seeds and group_name(d, FACTORS)]
    values = {factor: {getattr(dish, factor) for dish in stated} for factor in FACTORS}
    varying = [factor for factor in FACTORS if len(values[factor]) > 1]
    return varying or [factor for factor in FACTORS if any(values[factor])][-1:]


def group_name(dish: DishSummary, factors: Sequence[str]) -> str:
    """Empty for a dish of which the design says nothing."""
    levels = {factor: getattr(dish, factor) for factor in factors}
    if not any(getattr(dish, factor) for factor in FACTORS):
        return ""
    return " / ".join(level or f"no {factor}" for factor, level in levels.items())


def treatment_statistics(
    summaries: Sequence[Summary], schedule: CountSchedule | None = None, by: Sequence[str] = ()
) -> Statistics | None:
    """None where no design tells which dishes belong together."""
    schedule = schedule or CountSchedule()
    every = [(summary, dish) for summary in summaries for dish in summary.dishes]
    factors = by or telling_factors([dish for _, dish in every])
    used = [(s, d) for s, d in every if group_name(d, factors) and not d.excluded]
    if not used:
        return None
    onsets = [_onsets(summary, dish, group_name(dish, factors)) for summary, dish in used]
    statistics = summarise_treatments(
        onsets, schedule.every_h, schedule.until_h, UNIT_H[schedule.unit]
    )
    return replace(statistics, caveats=[*statistics.caveats, *_caveats(summaries, factors)])


def _onsets(summary: Summary, dish: DishSummary, group: str) -> DishOnsets:
    grid = dish.grid
    seeds = tuple(
        SeedOnset(_nominal_h(seed.last_ungerminated_h, grid), _nominal_h(seed.germinated_h, grid))
        for seed in dish.counted_onsets
    )
    where = summary.rig, summary.model
    return DishOnsets(dish.dish, group, *where, grid.every_h, grid.end_h, seeds, summary.experiment)


def _nominal_h(hour: float | None, grid: Grid) -> float | None:
    """A capture that is some seconds late must not move its seeds into the next count."""
    if hour is None:
        return None
    steps = (hour - grid.first_h) / grid.every_h
    on_time = abs(steps - round(steps)) <= _ON_TIME_STEPS
    return round(grid.first_h + round(steps) * grid.every_h, 9) if on_time else hour


def _caveats(summaries: Sequence[Summary], factors: Sequence[str]) -> Iterator[Caveat]:
    named = [
        (f"{d.dish} of {s.name or s.experiment}" if len(summaries) > 1 else d.dish, s, d)
        for s in summaries
        for d in s.dishes
    ]
    kept = [(name, s, d) for name, s, d in named if not d.excluded]
    used = [(name, s, d) for name, s, d in kept if group_name(d, factors)]
    rigs = sorted({summary.rig or "unnamed" for _, summary, _ in used})
    found = {
        ("excluded", "Excluded"): [f"{n} ({d.excluded})" for n, _, d in named if d.excluded],
        ("no_design", "Left out, having no design"): [
            name for name, _, dish in kept if not group_name(dish, factors)
        ],
        ("time_zero_assumed", "Time zero is assumed, not a confirmed water contact, for"): [
            name for name, _, dish in used if dish.time_zero == "assumed"
        ],
        ("clock_unsure", "The hours rest on an unsynchronised clock for"): [
            name for name, _, dish in used if "clock_unsure" in dish.flags
        ],
        ("seed_count_differs", "The seeds found are not the number sown in"): [
            name for name, _, dish in used if "seed_count_differs" in dish.flags
        ],
        ("rig_unknown", "Taken to be from one rig, as they name none"): [
            s.name or s.experiment for s in summaries if not s.rig and len(summaries) > 1
        ],
        ("rigs_pooled", "Differences are within rigs, but means and curves pool them"): (
            rigs if len(rigs) > 1 else []
        ),
        ("so_far", "Values are so far; still running"): list(
            {s.name or s.experiment: None for _, s, _ in used if s.running}
        ),
    }
    for (code, opening), names in found.items():
        more = f" and {len(names) - _MAX_NAMED} more" if len(names) > _MAX_NAMED else ""
        if names:
            yield Caveat(code, f"{opening}: {', '.join(names[:_MAX_NAMED])}{more}.")
