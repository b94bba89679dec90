"""Setting up the bench: the preview, the dishes found in it, and the choices about them."""

from dataclasses import asdict, replace
from functools import lru_cache
from itertools import product
from math import hypot
from pathlib import Path
from statistics import median
from typing import Annotated, Any, NamedTuple

import numpy as np
from flask import Blueprint, Response, request
from pydantic import Field
from werkzeug.exceptions import NotFound

from sproutwatch.errors import SproutwatchError
from sproutwatch.experiment import Corner, Layout
from sproutwatch.flags import AlertKind
from sproutwatch.rig import previews
from sproutwatch.store.alerts import open_alerts
from sproutwatch.store.experiments import latest_experiment
from sproutwatch.store.frames import next_frame_id
from sproutwatch.store.layouts import choose_setup, next_layout
from sproutwatch.store.state import Preview
from sproutwatch.util.images import encode_jpeg, read_rgb
from sproutwatch.vision.dishes import crop_dish, find_dishes
from sproutwatch.vision.quality import measure_quality, own_flaw
from sproutwatch.vision.rims import MIN_RADIUS_PX, shrink
from sproutwatch.web.routes.pictures import decoding
from sproutwatch.web.site import Form, read_form, rig_config, site

routes = Blueprint("bench", __name__)

_SHOWN_PX = 1400
_Place = Annotated[float, Field(ge=0, le=20_000)]
_Radius = Annotated[float, Field(ge=MIN_RADIUS_PX, le=2400)]


class SetupForm(Form):
    a1_corner: Corner = "top_left"
    size_mm: Annotated[float, Field(gt=10, le=500)] = Layout.size_mm
    placed: Annotated[tuple[tuple[_Place, _Place, _Radius], ...], Field(max_length=144)] = ()


class Picture(NamedTuple):
    """The newest picture. `version` tells one preview from the next, which has the same path."""

    path: Path
    at_s: float
    version: int


def _newest() -> Picture | None:
    found = previews.newest_picture(site().store)
    return Picture(*found, found[0].stat().st_mtime_ns) if found else None


def _pixels(picture: Picture) -> np.ndarray:
    with decoding:
        return read_rgb(picture.path)


def _layout() -> Layout:
    return next_layout(site().store, rig_config().dishes.layout)


@routes.get("/api/bench")
def bench() -> dict[str, Any]:
    store, layout, picture = site().store, _layout(), _newest()
    return {
        "layout": asdict(layout),
        "least_radius_px": MIN_RADIUS_PX,
        "waiting": Preview.read(store).waiting,
        "problem": _camera_problem(),
        "picture": picture and _survey(picture, layout),
    }


def _camera_problem() -> str:
    """Why there is no new preview, if the camera is failing."""
    answer = Preview.read(site().store)
    if answer.problem and answer.after_frame + 1 == next_frame_id(site().store):
        return f"The preview failed: {answer.problem}"
    messages = {alert.kind: alert.message for alert in open_alerts(site().store)}
    return messages.get(AlertKind.CAPTURE_FAILED, "")


@lru_cache(4)
def _survey(picture: Picture, layout: Layout) -> dict[str, Any]:
    """The dishes as analysis would find and judge them."""
    about = {"address": f"preview.jpg?v={picture.version}", "at_s": picture.at_s, "dishes": []}
    try:
        rgb = _pixels(picture)
        about["size_wh"] = rgb.shape[1::-1]
        rims = find_dishes(rgb, layout)
    except SproutwatchError as error:
        return about | {"problem": str(error)}
    dishes = []
    for name, rim in rims.items():
        quality = measure_quality(crop_dish(rgb, rim, layout).rgb)
        flaw = own_flaw(quality)
        judged = {"sharpness": quality.sharpness, "flaw": flaw.text if flaw else None}
        dishes.append({"name": name, **asdict(rim), **judged})
    # A dish with nothing in it has no edges to judge.
    judged_sharp = [dish["sharpness"] for dish in dishes if dish["sharpness"]]
    sharpness = median(judged_sharp) if judged_sharp else None
    return about | {"dishes": dishes, "sharpness": sharpness, "problem": ""}


@routes.get("/preview.jpg")
def preview() -> Response:
    """The newest picture. With `full` it has the camera's own pixels, to judge the focus by."""
    rig_config()
    if (picture := _newest()) is None:
        raise NotFound("no picture has been taken yet")
    content = picture.path.read_bytes() if "full" in request.args else _shown(picture)
    return Response(content, mimetype="image/jpeg")


@lru_cache(1)
def _shown(picture: Picture) -> bytes:
    rgb = _pixels(picture)
    return encode_jpeg(shrink(rgb, min(_SHOWN_PX / rgb.shape[1], 1)), 82)


@routes.post("/api/bench/preview")
def ask_for_preview() -> dict[str, Any]:
    rig_config()
    previews.ask_for_preview(site().store)
    return {}


@routes.post("/api/bench")
def choose() -> dict[str, Any]:
    choices, before = read_form(SetupForm).model_dump(exclude_unset=True), _layout()
    if "placed" in choices:
        _check_outlines(before, replace(before, placed=choices["placed"]))
    choose_setup(site().store, rig_config().dishes.layout, **choices)
    return {}


def _check_outlines(before: Layout, after: Layout) -> None:
    picture, latest = _newest(), latest_experiment(site().store)
    if before.shape == "tray":
        raise SproutwatchError("a tray's cells follow from its grid, and have no outlines to move")
    if picture is None:
        raise SproutwatchError("take a preview first")
    old, new = _survey(picture, before), _survey(picture, after)
    if new["problem"] and not set(after.placed) < set(before.placed):
        raise SproutwatchError(new["problem"])
    if latest and latest.running and (renamed := _renamed(old["dishes"], new["dishes"])):
        raise SproutwatchError(f"that would rename {renamed} of the running experiment")


def _renamed(old: list[dict[str, Any]], new: list[dict[str, Any]]) -> str:
    return ", ".join(
        f"{a['name']} to {b['name']}"
        for a, b in product(old, new)
        if a["name"] != b["name"] and hypot(a["x"] - b["x"], a["y"] - b["y"]) < a["radius_px"]
    )
