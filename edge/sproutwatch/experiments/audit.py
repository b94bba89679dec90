"""A blind audit: a person calls randomly drawn seeds, unaware of what the model said of them.

Answers change no result. They are compared with the model's own call, before any correction, and
name frames by path, so that they also judge a later analysis.
"""

import random
from typing import Literal, NamedTuple

from sproutwatch.errors import SproutwatchError
from sproutwatch.experiments.review import review_queue
from sproutwatch.germination.agreement import Agreement, measure_agreement
from sproutwatch.results.model import DishResult, Results
from sproutwatch.results.seed_positions import SeedLocator
from sproutwatch.store.database import Store
from sproutwatch.store.frames import list_frames

Answer = Literal["onset", "never", "unsure"]


class Drawn(NamedTuple):
    """Both sides are judged on the frames up to `through`. A `reviewed` seed was not blind."""

    dish: str
    x: float
    y: float
    through: str
    reviewed: bool
    answer: Answer | None = None
    onset: str | None = None


class Compared(NamedTuple):
    """Hours are None for no germination. `outcome` says whether the pair can be compared."""

    dish: str
    seed: int | None
    outcome: Literal["compared", "unsure", "not_found"]
    person_h: float | None
    model_h: float | None
    reviewed_before: bool


def _key(results: Results) -> str:
    """Answers by one criterion say nothing of calls by another."""
    return f"audit/{results.experiment.id}/{results.experiment.criterion_mm or 'visible'}"


def read_audit(store: Store, results: Results) -> list[Drawn]:
    return [Drawn(*row) for row in store.setting(_key(results), [])]


def draw_seeds(store: Store, results: Results, count: int) -> None:
    """Add to the sample. It is never drawn afresh, so a poor result cannot be thrown away.

    Reviewed seeds are drawn too: they are the hard ones, and leaving them out would flatter.
    """
    paths = {frame: capture.frame.path for frame, capture in results.captures.items()}
    pool = [
        Drawn(dish.name, seed.x, seed.y, paths[dish.last_good_frame.frame], bool(corrections))
        for dish, seed, _, corrections in review_queue(store, results)
        if len(seed.observations.frames) and not dish.design.excluded
    ]
    span = results.experiment.first_frame, results.experiment.last_frame
    if any(frame.pruned for frame in list_frames(store, *span)):
        raise SproutwatchError("an audit needs the pictures, and some have been deleted")
    with store.transaction():
        sample = read_audit(store, results)
        taken = {_same_seed(results, drawn) for drawn in sample}
        if not (pool := [drawn for drawn in pool if drawn[:3] not in taken]):
            raise SproutwatchError("there is no seed left to draw")
        sample += random.SystemRandom().sample(pool, min(count, len(pool)))
        store.set_setting(_key(results), sample)


def _same_seed(results: Results, drawn: Drawn) -> tuple[str, float, float] | None:
    """Where the present analysis has the seed, which may be a pixel from where it was drawn."""
    dish = dish_of(results, drawn)
    seed = dish and SeedLocator(dish).seed_at(complex(drawn.x, drawn.y))
    return (drawn.dish, seed.x, seed.y) if seed else None


def dish_of(results: Results, drawn: Drawn) -> DishResult | None:
    return next((dish for dish in results.dishes if dish.name == drawn.dish), None)


def frames_shown(results: Results, dish: DishResult, drawn: Drawn) -> list[int]:
    """All of the dish's good frames, so that their choice says nothing of the model's call."""
    last = max(f for f, capture in results.captures.items() if capture.frame.path == drawn.through)
    return [frame for frame in SeedLocator(dish).poses if frame <= last]


def next_to_answer(results: Results, sample: list[Drawn]) -> int | None:
    waiting = (index for index, d in enumerate(sample) if not d.answer and dish_of(results, d))
    return next(waiting, None)


def record_answer(
    store: Store, results: Results, position: int, answer: Answer | None, frame: int | None
) -> None:
    """No answer takes one back. Once the result has been shown, the answers are final."""
    with store.transaction():
        sample = read_audit(store, results)
        dish = dish_of(results, sample[position]) if 0 <= position < len(sample) else None
        if dish is None or position < store.setting(f"{_key(results)}/shown", 0):
            raise SproutwatchError("that seed is not open for an answer")
        if answer == "onset" and frame not in frames_shown(results, dish, sample[position]):
            raise SproutwatchError("that frame was not shown")
        onset = results.captures[frame].frame.path if frame and answer == "onset" else None
        sample[position] = sample[position]._replace(answer=answer, onset=onset)
        store.set_setting(_key(results), sample)
        if next_to_answer(results, sample) is None:
            store.set_setting(f"{_key(results)}/shown", len(sample))


def compare(results: Results, sample: list[Drawn]) -> list[Compared]:
    if not sample or next_to_answer(results, sample) is not None:
        raise SproutwatchError("an audit has a result only when all its seeds are answered")
    return [_compare(results, drawn) for drawn in sample]


def _compare(results: Results, drawn: Drawn) -> Compared:
    dish = dish_of(results, drawn)
    seed = dish and SeedLocator(dish).seed_at(complex(drawn.x, drawn.y))
    if not dish or not seed or not len(seed.observations.frames):
        return Compared(drawn.dish, None, "not_found", None, None, drawn.reviewed)
    if drawn.answer == "unsure":
        return Compared(drawn.dish, seed.number, "unsure", None, None, drawn.reviewed)
    person = next((c for c in results.captures.values() if c.frame.path == drawn.onset), None)
    called = seed.model_onset_frame in frames_shown(results, dish, drawn)
    model = results.captures[seed.model_onset_frame or 0] if called else None
    person_h, model_h = (dish.hours_at(c.at_s) if c else None for c in (person, model))
    return Compared(drawn.dish, seed.number, "compared", person_h, model_h, drawn.reviewed)


def agreement_of(rows: list[Compared]) -> Agreement:
    return measure_agreement([(r.person_h, r.model_h) for r in rows if r.outcome == "compared"])
