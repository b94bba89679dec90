"""Square cuts of frames. An address holds only geometry, so it says nothing of any call."""

import cmath
import threading
from functools import lru_cache
from typing import Annotated, Any

import cv2
import numpy as np
from flask import Blueprint, Response, request
from pydantic import Field
from werkzeug.exceptions import NotFound

from sproutwatch.analysis.inference import read_frame_rgb
from sproutwatch.errors import SproutwatchError
from sproutwatch.results.model import DishResult, Results
from sproutwatch.store.database import Store
from sproutwatch.store.frames import Frame, list_frames
from sproutwatch.util.images import encode_jpeg
from sproutwatch.vision.dishes import cut_window
from sproutwatch.vision.rims import shrink
from sproutwatch.web.site import Form, site

routes = Blueprint("pictures", __name__)

_TILE_PX, _TILE_BODIES = 288, 1.8
# A decoded frame takes 24 MB, so one is decoded at a time, and only the last is kept.
decoding = threading.Lock()

_Place = Annotated[float, Field(ge=-1e5, le=1e5)]


class Cut(Form):
    """A square of `side` pixels round `x`, `y`, turned by `turn` radians and scaled to `px`."""

    x: _Place
    y: _Place
    side: Annotated[int, Field(ge=8, le=5000)]
    turn: float
    px: Annotated[int, Field(ge=8, le=1600)]


def cut_address(frame: Frame, middle: complex, side_px: int, px: int, turn_rad: float = 0) -> str:
    query = f"x={middle.real:.1f}&y={middle.imag:.1f}&side={side_px}&turn={turn_rad:.2f}&px={px}"
    return f"frames/{frame.id}-{frame.sha256[:8]}.jpg?{query}"


def seed_strip(
    results: Results, dish: DishResult, first_place: complex, frames: list[int] | None = None
) -> dict[str, Any]:
    """The seed in each frame, upright as it first lay. By default, in all the dish's good ones."""
    places, criterion_mm = dish.locator, results.experiment.criterion_mm
    middles, strip = places.follow(first_place), []
    criterion_px = criterion_mm / dish.mm_per_px if criterion_mm and dish.mm_per_px else 0
    side_px = round(_TILE_BODIES * places.body_px() + 2 * criterion_px)
    for frame in places.poses if frames is None else frames:
        capture, middle = results.captures[frame], middles[frame]
        turn_rad = cmath.phase(places.poses[frame].rotation_scale)
        picture = cut_address(capture.frame, middle, side_px, _TILE_PX, turn_rad)
        strip.append({"frame": frame, "hours": dish.hours_at(capture.at_s), "picture": picture})
    tile_mm = dish.mm_per_px and side_px * dish.mm_per_px
    return {
        "frames": strip,
        "tile_mm": tile_mm,
        "criterion_mm": criterion_mm,
        "photo": bool(dish.image),
    }


@routes.get("/frames/<int(max=1000000000):frame_id>-<checksum>.jpg")
def frame_cut(frame_id: int, checksum: str) -> Response:
    cut = Cut.model_validate(request.args.to_dict())
    with decoding:
        rgb = _pixels(site().store, frame_id, checksum)
    headers = {"Cache-Control": "private, max-age=604800, immutable"}
    return Response(encode_jpeg(_cut(rgb, cut), 85), mimetype="image/jpeg", headers=headers)


@lru_cache(1)
def _pixels(store: Store, frame_id: int, checksum: str) -> np.ndarray:
    frames = list_frames(store, frame_id, frame_id)
    if not frames or not frames[0].sha256.startswith(checksum):
        raise NotFound("there is no such frame")
    try:
        return read_frame_rgb(store, frames[0])
    except SproutwatchError as error:
        raise NotFound(str(error)) from None


def _cut(rgb: np.ndarray, cut: Cut) -> np.ndarray:
    if cut.side > cut.px and not cut.turn:
        corner_xy = np.round(np.array([cut.x, cut.y]) - cut.side / 2).astype(int)
        return shrink(cut_window(rgb, corner_xy, np.full(2, cut.side)), cut.px / cut.side)
    middle_xy = (cut.x - 0.5, cut.y - 0.5)  # boxes count from a pixel's edge, OpenCV its centre
    matrix = cv2.getRotationMatrix2D(middle_xy, np.degrees(cut.turn), cut.px / cut.side)
    matrix[:, 2] += (cut.px - 1) / 2 - np.array(middle_xy)
    return cv2.warpAffine(rgb, matrix, (cut.px, cut.px), flags=cv2.INTER_CUBIC)
