"""Reviewing seeds: which to look at first, and turning a person's verdict into corrections."""

from typing import Literal, NamedTuple

from sproutwatch.errors import SproutwatchError
from sproutwatch.experiment import Correction
from sproutwatch.results.model import DishResult, Results, SeedResult
from sproutwatch.results.seed_positions import SeedLocator
from sproutwatch.store import experiments
from sproutwatch.store.database import Store

Kind = Literal["accept", "onset", "never", "exclude"]
_RECHECK_H = 12


class Verdict(NamedTuple):
    """`frame` is the onset that was chosen or accepted; `seen_frame` the last that was on offer."""

    kind: Kind
    frame: int | None
    seen_frame: int
    reason: str = ""


class Queued(NamedTuple):
    """`recheck` is a seed that a person called ungerminated, of which there are newer pictures."""

    dish: DishResult
    seed: SeedResult
    state: Literal["open", "recheck", "done"]
    corrections: list[Correction]


def review_queue(store: Store, results: Results) -> list[Queued]:
    """Every seed: those yet to be looked at first, and of them the least certain."""
    corrections, queue = experiments.read_corrections(store, results.experiment.id), []
    for dish in results.dishes:
        said = corrections_by_seed(dish, corrections)
        queue += [_queued(results, dish, seed, said[seed.number]) for seed in dish.seeds]
    return sorted(queue, key=lambda q: (q.state == "done", _certainty(q)))


def corrections_by_seed(
    dish: DishResult, corrections: list[Correction]
) -> dict[int, list[Correction]]:
    places, said = SeedLocator(dish), {seed.number: list[Correction]() for seed in dish.seeds}
    for correction in (c for c in corrections if c.dish == dish.name):
        if seed := places.seed_at(complex(correction.x, correction.y)):
            said[seed.number].append(correction)
    return said


def _queued(results: Results, dish: DishResult, seed: SeedResult, said: list[Correction]) -> Queued:
    if seed.excluded:
        return Queued(dish, seed, "done", said)
    if not {"accepted", "corrected", "added"} & set(seed.flags):
        return Queued(dish, seed, "open", said)
    overruled = not seed.germinated and "accepted" not in seed.flags
    seen = results.captures.get(said[-1].frame or 0) if said and overruled else None
    last = results.captures[dish.last_good_frame.frame]
    unseen_h = dish.hours_at(last.at_s) - dish.hours_at(seen.at_s) if seen else 0
    due = unseen_h > (_RECHECK_H if results.experiment.running else 0)
    return Queued(dish, seed, "recheck" if due else "done", said)


def _certainty(queued: Queued) -> float:
    """The model's confidence covers only what it saw, so a lost seed is in doubt regardless."""
    doubtful = queued.state == "recheck" or {"lost", "left_censored"} & set(queued.seed.flags)
    return min(queued.seed.confidence or 0, 0.5 if doubtful else 1)


def record_verdict(
    store: Store, experiment_id: str, dish: DishResult, first_place: complex, verdict: Verdict
) -> list[int]:
    """Where no seed lies, the verdict adds one. Returns the ids with which to undo it."""
    places = SeedLocator(dish)
    if {verdict.frame, verdict.seen_frame} - {None, *places.poses}:
        raise SproutwatchError(f"that frame gives no evidence on dish {dish.name}")
    if verdict.kind == "onset" and verdict.frame is None:
        raise SproutwatchError("an onset needs its frame")
    if seed := places.seed_at(first_place):
        corrections = [_correction(dish.name, seed.x, seed.y, verdict)]
    else:
        corrections = _addition(dish, first_place, verdict)
    with store.transaction():
        return [experiments.add_correction(store, experiment_id, c) for c in corrections]


def _correction(dish: str, x: float, y: float, verdict: Verdict) -> Correction:
    if verdict.kind == "exclude":
        return Correction(dish, x, y, "exclude", reason=verdict.reason or "excluded in review")
    if verdict.kind == "never" or verdict.frame is None:
        return Correction(dish, x, y, "never", verdict.seen_frame)
    return Correction(dish, x, y, verdict.kind, verdict.frame)


def _addition(dish: DishResult, place: complex, verdict: Verdict) -> list[Correction]:
    rim = next(
        dish_frame.rim for dish_frame in dish.frames if dish_frame.rim and not dish_frame.flaw
    )
    if verdict.kind in ("accept", "exclude"):
        raise SproutwatchError(f"dish {dish.name} has no seed there")
    if dish.seed_count is None:
        raise SproutwatchError(f"dish {dish.name} has no count to add a seed to")
    if abs(place - complex(rim.x, rim.y)) > 2**0.5 * rim.radius_px:
        raise SproutwatchError(f"that point is outside dish {dish.name}")
    x, y = round(place.real, 1), round(place.imag, 1)
    if verdict.kind == "onset":
        return [Correction(dish.name, x, y, "add", verdict.frame)]
    return [Correction(dish.name, x, y, "add"), _correction(dish.name, x, y, verdict)]


def undo(store: Store, results: Results, ids: list[int]) -> None:
    """Taking back an added seed takes back all that was said of it."""
    corrections = experiments.read_corrections(store, results.experiment.id)
    if not set(ids) <= {correction.id for correction in corrections}:
        raise SproutwatchError("that correction has been undone already")
    undone = set(ids)
    for dish in results.dishes:
        for said in corrections_by_seed(dish, corrections).values():
            if any(c.kind == "add" and c.id in ids for c in said):
                undone |= {c.id or 0 for c in said}
    with store.transaction():
        for correction_id in undone:
            experiments.undo_correction(store, results.experiment.id, correction_id)
