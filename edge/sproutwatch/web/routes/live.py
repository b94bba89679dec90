"""What the Live view shows: the rig's health, and each dish with its seeds and curve."""

from dataclasses import asdict
from typing import Any

import numpy as np
from flask import Blueprint

from sproutwatch.mqtt.announce import dish_state
from sproutwatch.mqtt.local_status import local_status
from sproutwatch.reports.figures.charts import COLOURS
from sproutwatch.results.model import DishResult, Results, SeedResult
from sproutwatch.results.seed_positions import SeedLocator
from sproutwatch.results.summary import FLAG_TEXTS
from sproutwatch.store.detections import last_analysed_frame
from sproutwatch.store.experiments import list_experiments
from sproutwatch.web.routes.pictures import cut_address
from sproutwatch.web.site import results_of, site

routes = Blueprint("live", __name__, url_prefix="/api")

_DISH_PX, _WINDOW_RADII = 624, 2.08


@routes.get("/rig")
def rig() -> dict[str, Any]:
    """Cheap, since every open page asks every few seconds."""
    store = site().store
    status = None if store.setting("recording") else local_status(store) | {"dishes": None}
    listed = [asdict(e) | {"running": e.running} for e in reversed(list_experiments(store))]
    return {
        "name": store.setting("rig") or store.folder.resolve().name,
        "controls": site().config is not None,
        "status": status,
        "experiments": listed,
        "analysed_frame": last_analysed_frame(store),
    }


@routes.get("/experiments/<key>")
def experiment(key: str) -> dict[str, Any]:
    results = results_of(key)
    capture = results.last_capture
    return {
        "id": results.experiment.id,
        "running": results.experiment.running,
        "captures": len(results.captures),
        "last_capture_s": capture.at_s if capture and results.dated else None,
        "dishes": [_dish(results, dish) for dish in results.dishes],
        "not_found": _not_found(results),
        "resown": results.resown,
        "colours": COLOURS,
    }


def _not_found(results: Results) -> list[str]:
    sql = "SELECT dish FROM designs WHERE experiment = ? ORDER BY dish"
    designed = [name for (name,) in site().store.rows(sql, results.experiment.id)]
    return [name for name in designed if all(name != dish.name for dish in results.dishes)]


def _dish(results: Results, dish: DishResult) -> dict[str, Any]:
    dish_frame, places, last = dish.last_good_frame, SeedLocator(dish), results.last_capture
    assert dish_frame.rim is not None and last is not None
    middle, capture = (
        complex(dish_frame.rim.x, dish_frame.rim.y),
        results.captures[dish_frame.frame],
    )
    side_px, steps = round(_WINDOW_RADII * dish_frame.rim.radius_px), np.flatnonzero(dish.counts)
    return dish_state(results, dish, last).model_dump() | {
        "design": asdict(dish.design),
        "notes": {flag: FLAG_TEXTS[flag] for flag in dish.flags},
        "curve": np.c_[dish.times_h[steps], np.cumsum(dish.counts)[steps]].tolist(),
        "picture": {
            "address": cut_address(capture.frame, middle, side_px, _DISH_PX),
            "frame": dish_frame.frame,
            "hours": dish.hours_at(capture.at_s),
            "box": [middle.real - side_px / 2, middle.imag - side_px / 2, side_px, side_px],
            "seed_px": places.body_px(),
        },
        "marks": [_mark(seed, places) for seed in dish.seeds],
    }


def _mark(seed: SeedResult, places: SeedLocator) -> dict[str, Any]:
    now = places.locate(complex(seed.x, seed.y), seed, places.last_frame)
    call = "germinated" if seed.germinated else "ungerminated"
    call = "provisional" if "provisional" in seed.flags else call
    return {
        "seed": seed.number,
        "call": "excluded" if seed.excluded else call,
        "x": seed.x,
        "y": seed.y,
        "now": [round(now.real, 1), round(now.imag, 1)],
    }
