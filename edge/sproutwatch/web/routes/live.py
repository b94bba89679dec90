"""What the Live view shows: the rig's health, and each dish with its seeds and curve."""

from typing import Any

import numpy as np
from flask import Blueprint

from sproutwatch.design import COLUMNS, FACTORS, NUMBERS
from sproutwatch.flags import FLAG_TEXTS, DishFlag, SeedFlag
from sproutwatch.mqtt.announce import dish_state
from sproutwatch.mqtt.local_status import local_status
from sproutwatch.reports.figures.charts import Chart, Line, overview_chart
from sproutwatch.reports.figures.overlays import WINDOW_RADII
from sproutwatch.reports.study import Study
from sproutwatch.results.model import DishResult, Results, SeedResult
from sproutwatch.results.schedule import DishCounts
from sproutwatch.results.seed_positions import SeedLocator
from sproutwatch.store.detections import last_analysed_frame
from sproutwatch.store.experiments import list_experiments
from sproutwatch.store.state import Folder
from sproutwatch.web.routes.pictures import cut_address
from sproutwatch.web.site import results_of, site

routes = Blueprint("live", __name__, url_prefix="/api")

_DISH_PX = 624
_MAX_TICKS = 7
# A tap this near to a seed's middle, as a share of its box, is on the seed itself.
_TAP_SHARE = 0.35


@routes.get("/rig")
def rig() -> dict[str, Any]:
    """The rig's status and experiments, which every open page asks for every few seconds."""
    store = site().store
    folder = Folder.read(store)
    # The page's form has the factors first, the most specific of them leading.
    columns = dict.fromkeys([*reversed(FACTORS), *COLUMNS])
    return {
        "name": folder.rig or store.folder.resolve().name,
        "controls": site().config is not None,
        "status": None if folder.recording else local_status(store) | {"dishes": None},
        "experiments": [
            vars(e) | {"running": e.running} for e in reversed(list_experiments(store))
        ],
        "analysed_frame": last_analysed_frame(store),
        "columns": [_column(name) for name in columns],
    }


def _column(name: str) -> dict[str, Any]:
    column, number = COLUMNS[name], name in NUMBERS
    return {"key": name, "title": column.title, "number": number, "fill": column.factor or number}


@routes.get("/experiments/<key>")
def experiment(key: str) -> dict[str, Any]:
    results = results_of(key)
    study, capture = Study.of(site().store, results), results.last_capture
    chart = overview_chart(study.dishes, study.groups)
    return {
        "id": results.experiment_id,
        "running": results.experiment.running,
        "captures": results.capture_count,
        "last_capture_s": capture.at_s if capture and results.dated else None,
        "dishes": [_dish(results, dish) for dish in results.dishes],
        "not_found": [d.name for d in results.all_dishes if DishFlag.NOT_FOUND in d.flags],
        "notes": [n.text for n in results.notes if n.code == DishFlag.CORRECTION_UNMATCHED],
        "resown": results.resown,
        "chart": chart and _chart(chart),
    }


def _chart(chart: Chart) -> dict[str, Any]:
    def drawn(line: Line) -> dict[str, Any]:
        pen = {"colour": line.colour, "dashes": line.dashes}
        points = np.column_stack([line.times, line.percent]).tolist()
        return pen | {"dish": line.dish, "label": line.label, "points": points}

    return {
        "end": chart.end,
        "ticks": chart.ticks(_MAX_TICKS),
        "time_label": chart.time_label,
        "lines": [drawn(line) for line in chart.lines],
        "legend": [drawn(line) for line in chart.legend],
    }


def _dish(results: Results, dish: DishResult) -> dict[str, Any]:
    locator, last = dish.locator, results.last_capture
    assert last is not None
    rim, capture = locator.rims[locator.last_frame], results.captures[locator.last_frame]
    side_px = round(WINDOW_RADII * rim.radius_px)
    return dish_state(results, dish, last).model_dump() | {
        "excluded": dish.excluded,
        "count_every_h": DishCounts(dish).every_h,
        "notes": {flag: FLAG_TEXTS[flag] for flag in dish.flags},
        "picture": {
            "address": cut_address(capture.frame, complex(rim.x, rim.y), side_px, _DISH_PX),
            "frame": locator.last_frame,
            "hours": dish.hours_at(capture.at_s),
            "box": [rim.x - side_px / 2, rim.y - side_px / 2, side_px, side_px],
            "seed_px": locator.body_px(),
            "tap_px": max(locator.reach_px, _TAP_SHARE * locator.body_px()),
        },
        "marks": [_mark(seed, locator) for seed in dish.candidates],
    }


def _mark(seed: SeedResult, locator: SeedLocator) -> dict[str, Any]:
    now = locator.place_in(locator.last_frame, seed.first_place, seed.observations)
    if seed.rejected or seed.excluded:
        call = "rejected" if seed.rejected else "excluded"
    elif SeedFlag.PROVISIONAL in seed.flags:
        call = "provisional"
    else:
        call = "germinated" if seed.germinated else "ungerminated"
    now_xy = [round(now.real, 1), round(now.imag, 1)]
    return {"seed": seed.number, "call": call, "x": seed.x, "y": seed.y, "now": now_xy}
