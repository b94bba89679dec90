"""Each dish's last good picture, annotated, for the report."""

import base64
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from sproutwatch.errors import SproutwatchError
from sproutwatch.reports.figures.overlays import annotate_dish
from sproutwatch.results.model import Capture, DishResult, Results
from sproutwatch.store.database import Store
from sproutwatch.store.frames import read_frame
from sproutwatch.util.images import decode_rgb, encode_jpeg

_MANY_DISHES = 24


class DishPicture(NamedTuple):
    """`problem` says why there is no `jpeg_base64`."""

    dish: str
    hour: float
    jpeg_base64: str = ""
    problem: str = ""


def read_capture(store: Store, capture: Capture) -> np.ndarray | str:
    """The frame's pixels, or what keeps them from being read."""
    name = f"The picture of capture {capture.number}"
    try:
        return decode_rgb(read_frame(store, capture.frame), name)
    except (SproutwatchError, OSError):
        # The reports are passed on, so they do not name this computer's folders.
        return f"{name} {'was pruned' if capture.frame.pruned else 'is missing or damaged'}."


def dish_pictures(store: Store, results: Results) -> list[DishPicture]:
    """One frame is in memory at a time, however many dishes it shows."""
    by_frame = defaultdict(list)
    for dish in results.dishes:
        by_frame[dish.last_good_frame.frame].append(dish)
    side_px = 560 if len(results.dishes) <= _MANY_DISHES else 320
    pictures: dict[str, DishPicture] = {}
    for frame, dishes in by_frame.items():
        capture = results.captures[frame]
        rgb = read_capture(store, capture)
        pictures |= {dish.name: _picture(rgb, dish, capture, side_px) for dish in dishes}
    return [pictures[dish.name] for dish in results.dishes]


def _picture(
    rgb: np.ndarray | str, dish: DishResult, capture: Capture, side_px: int
) -> DishPicture:
    hour = dish.hours_at(capture.at_s)
    if isinstance(rgb, str):
        return DishPicture(dish.name, hour, problem=rgb)
    jpeg = encode_jpeg(annotate_dish(rgb, dish, dish.last_good_frame, side_px), quality=80)
    return DishPicture(dish.name, hour, base64.b64encode(jpeg).decode())
