"""An experiment's results, put into the form that leaves the rig."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timezone
from typing import Any

import numpy as np

from sproutwatch.experiment import DishDesign
from sproutwatch.germination.caveats import Caveat
from sproutwatch.germination.treatments import Statistics
from sproutwatch.results.model import DishResult, Results, Vigour
from sproutwatch.results.summary import (
    SCHEMA,
    DishSummary,
    Grid,
    SeedSummary,
    Summary,
    SummaryStatistics,
    TreatmentMeans,
)
from sproutwatch.store.database import Store
from sproutwatch.store.experiments import read_designs
from sproutwatch.util.files import natural_order
from sproutwatch.util.times import HOUR_S, iso_utc

_MAX_NOTES_OF_A_KIND = 10


def summarise(store: Store, results: Results) -> Summary:
    """Without statistics; see `with_statistics`. Dishes that only the design knows are listed."""
    experiment, last = results.experiment, results.last_capture
    found = {dish.name: _dish(dish, results.dated) for dish in results.dishes}
    designs = read_designs(store, experiment.id)
    absent = [_absent(d, experiment.interval_s) for name, d in designs.items() if name not in found]
    return Summary(
        schema=SCHEMA,
        rig=results.rig,
        experiment=experiment.id,
        name=experiment.name,
        running=not results.final,
        revision=experiment.revision,
        run=results.run,
        made_at=datetime.now(timezone.utc).replace(microsecond=0),
        captures=len(results.captures),
        usual_spacing_h=_usual_spacing_h(results),
        last_capture_at=iso_utc(last.at_s) if last and results.dated else None,
        models=results.models,
        software=results.software,
        notes=list(_notes(results)),
        dishes=sorted([*found.values(), *absent], key=lambda dish: natural_order(dish.dish)),
        statistics=None,
        set_length_mm=experiment.radicle_mm,
        by_length=experiment.by_length,
    )


def with_statistics(summary: Summary, statistics: Statistics | None) -> Summary:
    return summary.model_copy(update={"statistics": statistics and _brief(statistics)})


def _brief(statistics: Statistics) -> SummaryStatistics:
    return SummaryStatistics(
        every_h=statistics.every_h,
        until_h=statistics.until_h,
        treatments=[TreatmentMeans(**vars(treatment)) for treatment in statistics.treatments],
        comparisons=statistics.comparisons,
        caveats=statistics.caveats,
    )


def _usual_spacing_h(results: Results) -> float | None:
    """It may be longer than the grid's step, as when only every fifth frame was kept."""
    series = defaultdict(list)
    for capture in results.captures.values():
        series[capture.frame.series].append(capture.at_s)
    steps_s = [step_s for times_s in series.values() for step_s in np.diff(times_s)]
    return float(f"{np.median(steps_s) / HOUR_S:.3g}") if steps_s else None


def _stated(design: DishDesign) -> dict[str, Any]:
    return {key: value for key, value in vars(design).items() if key != "sown_at_s"}


def _absent(design: DishDesign, interval_s: float) -> DishSummary:
    grid = Grid(first_h=interval_s / HOUR_S, every_h=interval_s / HOUR_S, steps=0)
    nothing: dict[str, Any] = dict.fromkeys(["seeds", "germinated", "time_zero"])
    return DishSummary(**_stated(design), **nothing, grid=grid, flags=("not_found",))


def _dish(dish: DishResult, dated: bool) -> DishSummary:
    first_h = float(dish.times_h[0]) if len(dish.times_h) else dish.interval_h
    return DishSummary(
        **_stated(dish.design),
        seeds=dish.seed_count,
        germinated=dish.germinated_count,
        time_zero=dish.time_zero,  # type: ignore[arg-type]
        time_zero_at=iso_utc(dish.time_zero_s) if dated else None,
        grid=Grid(first_h=first_h, every_h=dish.interval_h, steps=len(dish.times_h)),
        flags=dish.flags,
        gaps_h=dish.gaps_h,
        indices=dish.indices,
        onsets=_seeds(dish) if dish.seed_count is not None else [],
    )


def _seeds(dish: DishResult) -> list[SeedSummary]:
    # The counts hold the same seeds as the onsets, in the order of their times.
    onsets = sorted((s.germinated_h, s.number) for s in dish.counted_seeds if s.germinated)
    times_h = np.repeat(dish.times_h, dish.counts).tolist()
    counted_h = {number: time_h for (_, number), time_h in zip(onsets, times_h, strict=False)}
    return [
        SeedSummary(
            **vars(seed),
            **_vigour(seed.vigour),
            seed=seed.number,
            counted_h=counted_h.get(seed.number),
        )
        for seed in dish.seeds
    ]


def _vigour(vigour: Vigour) -> dict[str, Any]:
    latest_mm = [mm for mm in vigour.radicle_mm[-1:].tolist() if not np.isnan(mm)]
    return vars(vigour) | {"radicle_mm": next(iter(latest_mm), None)}


def _notes(results: Results) -> Iterator[Caveat]:
    for cell, capture in results.resown.items():
        yield Caveat("resown", f"{cell} holds other seeds from capture {capture} on, not counted.")
    if results.seedless:
        cells = ", ".join(results.seedless)
        yield Caveat("seedless", f"No seeds were found in {cells}: empty, or the seeds too small.")
    if len(results.models) > 1:
        yield Caveat("models_differ", "The model was changed during this experiment.")
    problems = [(c.problem, str(c.number)) for c in results.captures.values() if c.problem]
    yield from _by_cause("bad_frame", "No evidence from", problems)
    failures = [(cause, iso_utc(at_s)) for at_s, cause in results.failed_captures]
    yield from _by_cause("failed_capture", "No picture from", failures)


def _by_cause(code: str, opening: str, events: list[tuple[str, str]]) -> Iterator[Caveat]:
    """Two weeks of dark nights are one note, not hundreds."""
    places = defaultdict(list)
    for cause, place in events:
        places[cause].append(place)
    for cause, at in list(places.items())[:_MAX_NOTES_OF_A_KIND]:
        which = (
            f"{len(at)} captures, from {at[0]} to {at[-1]}" if len(at) > 1 else f"capture {at[0]}"
        )
        yield Caveat(code, f"{opening} {which}: {cause}.")
    if rest := sum(map(len, list(places.values())[_MAX_NOTES_OF_A_KIND:])):
        yield Caveat(code, f"{opening} {rest} more captures, for other causes.")
