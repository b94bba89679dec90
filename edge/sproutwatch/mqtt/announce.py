"""Turning results into messages in the outbox."""

import numpy as np

from sproutwatch.mqtt.payloads import DishState, SeedEvent
from sproutwatch.mqtt.topics import Topics
from sproutwatch.reports.figures.overlays import annotate_dish
from sproutwatch.results.model import Capture, DishResult, Results, SeedResult
from sproutwatch.store import outbox
from sproutwatch.store.database import Store
from sproutwatch.util.images import encode_jpeg
from sproutwatch.util.times import iso_utc

_IMAGE_PX, _IMAGE_QUALITY = 416, 78
_INDICES = ("germ_percent", "mean_germ_time", "t50_coolbear", "germ_uncertainty")


def dish_pictures(results: Results, rgb: np.ndarray) -> dict[str, bytes]:
    """An annotated JPEG of each dish that the latest frame, `rgb`, shows."""
    return {
        dish.name: encode_jpeg(annotate_dish(rgb, dish, dish.frames[-1], _IMAGE_PX), _IMAGE_QUALITY)
        for dish in results.dishes
        if dish.frames[-1].rim and dish.frames[-1].flaw != "unrecognised"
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
        if topic.split("/")[-2] not in keep:
            outbox.enqueue(store, topic, b"", retain=True, supersede=topic.endswith("/image"))


def dish_state(results: Results, dish: DishResult, capture: Capture) -> DishState:
    return DishState.model_validate(
        {
            "experiment": results.experiment.id,
            "dish": dish.name,
            "capture": capture.number,
            "revision": results.experiment.revision,
            "captured_at": iso_utc(capture.at_s),
            "hours": dish.hours_at(capture.at_s),
            "seeds": dish.seed_count,
            "seeds_sown": dish.design.seeds_sown,
            "germinated": dish.germinated_count,
            "provisional": sum("provisional" in seed.flags for seed in dish.counted_seeds),
            "grid_h": dish.interval_h,
            "end_h": dish.end_h,
            "time_zero": dish.time_zero,
            "criterion_mm": results.experiment.criterion_mm,
            "treatment": dish.design.treatment,
            "flags": dish.flags,
        }
        | {name: dish.indices[name] for name in _INDICES}
    )


def _announce_calls(store: Store, topics: Topics, results: Results, capture: Capture) -> None:
    """A call is announced once it is firm, and again each time that it changes."""
    experiment_id = results.experiment.id
    before = store.setting("calls", {})
    calls = {key: call for key, call in before.items() if key.startswith(f"{experiment_id}/")}
    for dish in results.dishes:
        for seed in [] if "settling" in dish.flags else dish.seeds:
            key = f"{experiment_id}/{dish.name}/{seed.number}"
            announced_frame, count = calls.get(key, (None, 0))
            onset_frame = None if seed.excluded else seed.onset_frame
            firm = "provisional" not in seed.flags or results.final
            if onset_frame != announced_frame and firm:
                calls[key] = [onset_frame, count + 1]
                outbox.enqueue(store, topics.event, _event(key, count + 1, seed, capture).encode())
    if calls != before:
        store.set_setting("calls", calls)


def _event(key: str, count: int, seed: SeedResult, capture: Capture) -> SeedEvent:
    experiment_id, dish, _ = key.split("/")
    return SeedEvent(
        id=f"{key}/{count}",
        type="germinated" if count == 1 else "revised",
        at=iso_utc(capture.at_s),
        experiment=experiment_id,
        dish=dish,
        seed=seed.number,
        last_ungerminated_h=seed.last_ungerminated_h,
        germinated_h=None if seed.excluded else seed.germinated_h,
    )
