"""A blind audit: a person calls randomly drawn seeds, unaware of what the model said of them.

Answers change no result. They are compared with the model's own call, before any correction, in
whichever analysis is chosen.
"""

import random
from dataclasses import replace
from typing import Literal, NamedTuple

from sproutwatch.errors import SproutwatchError
from sproutwatch.germination.agreement import Agreement, measure_agreement
from sproutwatch.results.model import DishResult, Results, SeedResult
from sproutwatch.store.audits import Answer, Drawn, read_audit, write_drawn
from sproutwatch.store.database import Store
from sproutwatch.store.frames import list_frames


class Compared(NamedTuple):
    """The person's onset beside the model's. Hours are None for no germination."""

    dish: str
    seed: int | None
    outcome: Literal["compared", "unsure", "not_found"]
    person_h: float | None
    model_h: float | None
    reviewed_before: bool


def draw_seeds(store: Store, results: Results, count: int) -> None:
    """Add to the sample. It is never drawn afresh, so a poor result cannot be thrown away.

    Reviewed seeds are drawn too: they are the hard ones, and leaving them out would flatter.
    """
    experiment = results.experiment
    frames = list_frames(store, experiment.first_frame, experiment.last_frame)
    if any(frame.pruned for frame in frames):
        raise SproutwatchError("an audit needs the pictures, and some have been deleted")
    with store.transaction():
        found = (_seed_of(results, drawn) for drawn in read_audit(store, experiment))
        taken = {pair[1].id for pair in found if pair}
        pool = [
            Drawn(**vars(dish.point_at(seed.first_place)), reviewed=bool(seed.corrections))
            for dish in results.dishes
            for seed in dish.seeds
            if len(seed.observations.frames) and not dish.excluded and seed.id not in taken
        ]
        if not pool:
            raise SproutwatchError("there is no seed left to draw")
        for drawn in random.SystemRandom().sample(pool, min(count, len(pool))):
            write_drawn(store, experiment, drawn)


def _seed_of(results: Results, drawn: Drawn) -> tuple[DishResult, SeedResult] | None:
    if located := results.locate(drawn):
        dish, first_place = located
        seed = dish.seed_at(first_place)
        return (dish, seed) if seed and len(seed.observations.frames) else None
    return None


def frames_shown(dish: DishResult, drawn: Drawn) -> list[int]:
    """All of the dish's good frames, so that their choice says nothing of the model's call."""
    return [frame for frame in dish.locator.poses if frame <= (drawn.seen_through_frame or 0)]


def next_to_answer(results: Results, sample: list[Drawn]) -> int | None:
    """The position of the first seed with no answer, of those that this analysis finds."""
    for position, drawn in enumerate(sample):
        if not drawn.answer and not drawn.final and _seed_of(results, drawn):
            return position
    return None


def record_answer(
    store: Store, results: Results, position: int, answer: Answer | None, frame: int | None
) -> None:
    """Store an answer, or with None take it back. Once the result is shown, answers are final."""
    with store.transaction():
        sample = read_audit(store, results.experiment)
        found = _seed_of(results, sample[position]) if 0 <= position < len(sample) else None
        if found is None or sample[position].final:
            raise SproutwatchError("that seed is not open for an answer")
        if answer == "onset" and frame not in frames_shown(found[0], sample[position]):
            raise SproutwatchError("that frame was not shown")
        onset_frame = frame if answer == "onset" else None
        sample[position] = replace(sample[position], answer=answer, onset_frame=onset_frame)
        write_drawn(store, results.experiment, sample[position])
        if next_to_answer(results, sample) is None:
            for drawn in sample:
                write_drawn(store, results.experiment, replace(drawn, final=True))


def compare(results: Results, sample: list[Drawn]) -> list[Compared]:
    if not sample or next_to_answer(results, sample) is not None:
        raise SproutwatchError("an audit has a result only when all its seeds are answered")
    return [_compare(results, drawn) for drawn in sample]


def _compare(results: Results, drawn: Drawn) -> Compared:
    if (found := _seed_of(results, drawn)) is None or not drawn.answer:
        return Compared(drawn.dish, None, "not_found", None, None, drawn.reviewed)
    dish, seed = found
    if drawn.answer == "unsure":
        return Compared(dish.name, seed.number, "unsure", None, None, drawn.reviewed)
    called = seed.model_onset_frame in frames_shown(dish, drawn)
    frames = drawn.onset_frame, seed.model_onset_frame if called else None
    person_h, model_h = (dish.hours_at(results.captures[f].at_s) if f else None for f in frames)
    return Compared(dish.name, seed.number, "compared", person_h, model_h, drawn.reviewed)


def agreement_of(rows: list[Compared]) -> Agreement:
    return measure_agreement([(r.person_h, r.model_h) for r in rows if r.outcome == "compared"])
