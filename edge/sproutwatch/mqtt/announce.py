"""Turning results into messages in the outbox."""

from dataclasses import replace
from typing import Any

import numpy as np

from sproutwatch.flags import DishFlag, Flaw, SeedFlag
from sproutwatch.mqtt.payloads import DishState, SeedEvent
from sproutwatch.mqtt.topics import Topics
from sproutwatch.reports.figures.overlays import annotate_dish
from sproutwatch.results.model import Capture, DishResult, Results
from sproutwatch.store import outbox
from sproutwatch.store.database import Store
from sproutwatch.store.published import AnnouncedCall, read_announced, write_announced
from sproutwatch.util.images import encode_jpeg
from sproutwatch.util.times import iso_utc

_IMAGE_PX, _IMAGE_QUALITY = 416, 78


def dish_pictures(results: Results, rgb: np.ndarray) -> dict[str, bytes]:
    """An annotated JPEG of each dish that the latest frame, `rgb`, shows."""
    return {
        dish.name: encode_jpeg(annotate_dish(rgb, dish, dish.frames[-1], _IMAGE_PX), _IMAGE_QUALITY)
        for dish in results.dishes
        if dish.frames[-1].rim and dish.frames[-1].flaw != Flaw.UNRECOGNISED
    }


def announce_results(
    store: Store, topics: Topics, results: Results, pictures: dict[str, bytes]
) -> None:
    """Queue each dish's state, its picture if there is one, and new or changed calls."""
    if (capture := results.last_capture) is None:
        return
    with store.transaction():
        clear_dishes(store, topics, keep={dish.name for dish in results.dishes})
        for dish in results.dishes:
            state = dish_state(results, dish, capture).encode()
            outbox.enqueue(store, topics.state(dish.name), state, retain=True)
            if jpeg := pictures.get(dish.name):
                outbox.enqueue(store, topics.image(dish.name), jpeg, retain=True, supersede=True)
        _announce_calls(store, topics, results, capture)


def clear_dishes(store: Store, topics: Topics, keep: set[str]) -> None:
    for topic in outbox.retained_topics(store, topics.dishes):
        if topics.dish_of(topic) not in keep:
            outbox.enqueue(store, topic, b"", retain=True, supersede=topic.endswith("/image"))


def dish_state(results: Results, dish: DishResult, capture: Capture) -> DishState:
    assert dish.time_zero is not None
    # The indices that are published are those that the payload has a field for.
    indices: dict[str, Any] = {k: v for k, v in dish.indices.items() if k in DishState.model_fields}
    return DishState(
        experiment=results.experiment_id,
        dish=dish.name,
        dish_id=dish.id,
        capture=capture.number,
        revision=results.revision,
        captured_at=iso_utc(capture.at_s),
        hours=dish.hours_at(capture.at_s),
        seeds=dish.seed_count,
        seeds_sown=dish.seeds_sown,
        germinated=dish.germinated_count,
        provisional=sum(SeedFlag.PROVISIONAL in seed.flags for seed in dish.counted_seeds),
        grid_h=dish.grid.every_h,
        end_h=dish.grid.end_h,
        time_zero=dish.time_zero,
        criterion_mm=results.experiment.criterion_mm,
        treatment=dish.treatment,
        flags=list(dish.flags),
        **indices,
    )


def _announce_calls(store: Store, topics: Topics, results: Results, capture: Capture) -> None:
    """Send the events that bring subscribers from the announced calls to the present ones.

    A subscriber may know a seed by its id, or by its dish and number. So a seed whose name changes
    is withdrawn under the old one before it is revised under the new.
    """
    announced = read_announced(store, results.experiment_id)
    standing = {call.seed_id for call in announced.values() if call.seed_id}
    present = _present_calls(results, standing)

    def send(call: AnnouncedCall, seed_id: str) -> None:
        label = call.dish, call.seed
        events = announced[label].events + 1 if label in announced else 1
        announced[label] = replace(call, events=events)
        write_announced(store, results.experiment_id, announced[label])
        event = SeedEvent(
            id=f"{results.experiment_id}/{call.dish}/{call.seed}/{events}",
            type="germinated" if events == 1 and seed_id not in standing else "revised",
            at=iso_utc(capture.at_s),
            experiment=results.experiment_id,
            dish=call.dish,
            seed=call.seed,
            seed_id=seed_id,
            last_ungerminated_h=call.last_ungerminated_h,
            germinated_h=call.germinated_h,
        )
        outbox.enqueue(store, topics.event, event.encode())

    waiting_h = {
        s.id: s.last_ungerminated_h for d in results.dishes for s in d.seeds if not s.germinated
    }
    for label, old in list(announced.items()):
        still_there = label in present and old.seed_id in (present[label].seed_id, "")
        if old.seed_id is not None and not still_there:
            withdrawn = AnnouncedCall(*label, last_ungerminated_h=waiting_h.get(old.seed_id))
            send(withdrawn, old.seed_id)
    for label, call in present.items():
        if label not in announced or replace(announced[label], events=0) != call:
            send(call, call.seed_id or "")


def _present_calls(results: Results, standing: set[str]) -> dict[tuple[str, int], AnnouncedCall]:
    """The germinated seeds. A call waits until it is firm, unless its seed's id is `standing`."""
    calls = {}
    for dish in results.dishes:
        for seed in dish.counted_seeds:
            unsure = DishFlag.SETTLING in dish.flags or SeedFlag.PROVISIONAL in seed.flags
            if seed.germinated and (seed.id in standing or not (unsure and results.running)):
                calls[dish.name, seed.number] = AnnouncedCall(
                    dish.name, seed.number, 0, seed.id, seed.last_ungerminated_h, seed.germinated_h
                )
    return calls
