"""Reviewing seeds: which to look at first, and storing or undoing a person's verdict."""

from dataclasses import replace

from sproutwatch.errors import SproutwatchError
from sproutwatch.experiment import CALLS, Correction, Verdict
from sproutwatch.flags import SeedFlag
from sproutwatch.results.model import DishResult, Results, ReviewState, SeedResult
from sproutwatch.store import experiments
from sproutwatch.store.database import Store

# The model's confidence covers only what it saw, so some seeds are in doubt regardless.
_DOUBTFUL_FLAGS = {SeedFlag.PROVISIONAL, SeedFlag.LOST, SeedFlag.LEFT_CENSORED}
_DOUBTFUL_CONFIDENCE = 0.5


def review_queue(results: Results) -> list[tuple[DishResult, SeedResult]]:
    """Every seed: those yet to be looked at first, and of them the least certain."""
    queue = [(dish, seed) for dish in results.dishes for seed in dish.candidates]
    return sorted(queue, key=lambda pair: _urgency(*pair))


def _urgency(dish: DishResult, seed: SeedResult) -> tuple[bool, float]:
    confidence = seed.confidence or 0
    # With no baseline every germinated seed is left-censored, which then says nothing about it.
    flags = _DOUBTFUL_FLAGS if dish.timed else {SeedFlag.LOST}
    if seed.review_state is ReviewState.RECHECK or not flags.isdisjoint(seed.flags):
        confidence = min(confidence, _DOUBTFUL_CONFIDENCE)
    return seed.review_state is ReviewState.DONE, confidence


def record_verdict(
    store: Store,
    results: Results,
    dish: DishResult,
    first_place: complex,
    kind: Verdict,
    onset_frame: int | None = None,
    seen_through_frame: int | None = None,
    reason: str = "",
) -> int:
    """Store a verdict on the seed at a place in the dish's first good frame, and return its id.

    Where no seed lies, an onset or "never" adds one.
    """
    if {onset_frame, seen_through_frame} - {None, *dish.locator.poses}:
        raise SproutwatchError(f"that frame gives no evidence on dish {dish.name}")
    if kind is Verdict.ONSET and onset_frame is None:
        raise SproutwatchError("an onset needs its frame")
    if kind is Verdict.NEVER or kind not in CALLS:
        onset_frame = None
    if seed := dish.seed_at(first_place):
        first_place = seed.first_place
    else:
        _check_addition(dish, first_place, kind)
        kind = Verdict.ADD
    point = dish.point_at(first_place)
    point = replace(point, seen_through_frame=seen_through_frame or point.seen_through_frame)
    correction = Correction(
        **vars(point),
        kind=kind,
        onset_frame=onset_frame,
        reason=(reason or "excluded in review") if kind is Verdict.EXCLUDE else "",
    )
    return experiments.add_correction(store, results.experiment_id, correction)


def _check_addition(dish: DishResult, first_place: complex, kind: Verdict) -> None:
    if kind not in (Verdict.ONSET, Verdict.NEVER, Verdict.ADD):
        raise SproutwatchError(f"dish {dish.name} has no seed there")
    if dish.seed_count is None:
        raise SproutwatchError(f"dish {dish.name} has no count to add a seed to")
    if dish.locator.radii_away(first_place) > 1:
        raise SproutwatchError(f"that point is outside dish {dish.name}")


def undo(store: Store, results: Results, ids: list[int]) -> None:
    """Take corrections back. Taking back an added seed takes back all that was said of it."""
    in_force = experiments.read_corrections(store, results.experiment_id)
    if not set(ids) <= {correction.id for correction in in_force}:
        raise SproutwatchError("that correction has been undone already")
    undone = set(ids)
    for _, seed in review_queue(results):
        if any(one.kind is Verdict.ADD and one.id in ids for one in seed.corrections):
            undone |= {one.id for one in seed.corrections if one.id}
    with store.transaction():
        for correction_id in undone:
            experiments.undo_correction(store, results.experiment_id, correction_id)
