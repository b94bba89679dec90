"""Which dishes are replicates of each other, within an experiment or across several."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from sproutwatch.design import FACTORS
from sproutwatch.flags import DishFlag
from sproutwatch.germination.caveats import Caveat
from sproutwatch.germination.counting import CountSchedule
from sproutwatch.germination.replicates import DishOnsets
from sproutwatch.germination.survival import SeedOnset
from sproutwatch.germination.treatments import Statistics, summarise_treatments
from sproutwatch.results.schedule import DishCounts
from sproutwatch.results.summary import DishSummary, Summary
from sproutwatch.util.times import UNIT_H

_MAX_NAMED = 12
# The caveats that list dishes, rigs or experiments.
_OPENINGS: dict[str, str] = {
    "excluded": "Excluded",
    "no_design": "Left out, having no design",
    DishFlag.TIME_ZERO_ASSUMED: "Time zero is assumed, not a confirmed water contact, for",
    DishFlag.CLOCK_UNSURE: "The hours rest on an unsynchronised clock for",
    DishFlag.SEED_COUNT_DIFFERS: "The seeds found are not the number sown in",
    DishFlag.DOUBTFUL: "The model is unsure of many seeds in",
    DishFlag.BEYOND_MODEL: "Left out, since the model cannot judge the photo",
    "rig_unknown": "Taken to be from one rig, as they name none",
    "rigs_pooled": "Differences are within rigs, but means and curves pool them",
    "so_far": "Values are so far; still running",
}


def differing_factors(dishes: Sequence[DishSummary]) -> list[str]:
    """The factors that differ: two species under one treatment are not replicates."""
    stated = [d for d in dishes if not d.excluded and d.seed_count and group_name(d, FACTORS)]
    values = {factor: {getattr(dish, factor) for dish in stated} for factor in FACTORS}
    varying = [factor for factor in FACTORS if len(values[factor]) > 1]
    return varying or [factor for factor in FACTORS if any(values[factor])][-1:]


def group_name(dish: DishSummary, factors: Sequence[str]) -> str:
    """The name of a dish's treatment. It is empty for a dish of which the design says nothing."""
    levels = {factor: getattr(dish, factor) for factor in factors}
    if not any(getattr(dish, factor) for factor in FACTORS):
        return ""
    return " / ".join(level or f"no {factor}" for factor, level in levels.items())


def treatment_statistics(
    summaries: Sequence[Summary], schedule: CountSchedule, factors: Sequence[str]
) -> Statistics | None:
    """The statistics per treatment, or None where no design tells which dishes belong together."""
    onsets = [
        _onsets(summary, DishCounts(dish, schedule), group)
        for summary in summaries
        for dish in summary.all_dishes
        if (group := group_name(dish, factors))
        and not dish.excluded
        and DishFlag.BEYOND_MODEL not in dish.flags
    ]
    if not onsets:
        return None
    statistics = summarise_treatments(onsets, index_unit_h=UNIT_H[schedule.unit])
    return replace(statistics, caveats=[*statistics.caveats, *_caveats(summaries, factors)])


def _onsets(summary: Summary, counts: DishCounts, group: str) -> DishOnsets:
    dish, grid = counts.dish, counts.dish.grid
    seeds = tuple(
        SeedOnset(grid.nominal_h(seed.last_ungerminated_h), grid.nominal_h(seed.germinated_h))
        for seed in dish.counted_seeds
    )
    return DishOnsets(
        name=dish.name,
        treatment=group,
        rig=summary.rig,
        model=summary.model,
        interval_h=counts.every_h or grid.every_h,
        end_h=grid.end_h,
        seeds=seeds,
        experiment=summary.experiment_id,
        counts=counts.series,
    )


def _caveats(summaries: Sequence[Summary], factors: Sequence[str]) -> Iterator[Caveat]:
    found: dict[str, dict[str, None]] = {code: {} for code in _OPENINGS}
    several = len(summaries) > 1
    for summary in summaries:
        for dish in summary.all_dishes:
            name = f"{dish.name} of {summary.title}" if several else dish.name
            if dish.excluded:
                found["excluded"][f"{name} ({dish.excluded})"] = None
            elif not group_name(dish, factors):
                found["no_design"][name] = None
            else:
                for flag in found.keys() & dish.flags:
                    found[flag][name] = None
                found["rigs_pooled"][summary.rig or "unnamed"] = None
                if summary.running:
                    found["so_far"][summary.title] = None
        if several and not summary.rig:
            found["rig_unknown"][summary.title] = None
    if len(found["rigs_pooled"]) < 2:
        del found["rigs_pooled"]
    for code, names in found.items():
        more = f" and {len(names) - _MAX_NAMED} more" if len(names) > _MAX_NAMED else ""
        if listed := ", ".join(list(names)[:_MAX_NAMED]):
            yield Caveat(str(code), f"{_OPENINGS[code]}: {listed}{more}.")
