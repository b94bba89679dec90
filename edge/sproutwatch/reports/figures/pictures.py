"""Each dish's last good picture, annotated, for the report."""

import base64
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sproutwatch.errors import SproutwatchError
from sproutwatch.reports.figures.overlays import annotate_dish
from sproutwatch.reports.figures.photo_overlays import annotate_photo
from sproutwatch.results.model import Capture, DishResult, Results
from sproutwatch.store.database import Store
from sproutwatch.store.frames import read_frame
from sproutwatch.util.files import write_atomically
from sproutwatch.util.images import decode_rgb, encode_jpeg
from sproutwatch.util.photo_names import overlay_name

_MANY_DISHES = 24
# A photo often holds many more seeds than a rig's dish, so it is shown so many times as large.
_PHOTO_SIDES = 2


class DishPicture(NamedTuple):
    """A dish's picture for the report, or the `problem` that keeps it from having one."""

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
    """Each dish's last good picture. One frame is in memory at a time."""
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
    if dish.image:
        picture = annotate_photo(rgb, [dish], _PHOTO_SIDES * side_px)
    else:
        picture = annotate_dish(rgb, dish, dish.last_good_frame, side_px)
    return DishPicture(dish.name, hour, base64.b64encode(encode_jpeg(picture, 80)).decode())


def write_photo_overlays(store: Store, results: Results, folder: Path) -> None:
    """A file for each photo that has seeds. One that has gone since keeps its last overlay."""
    taken: set[str] = set()
    for capture in results.captures.values():
        path = folder / overlay_name(capture.frame.series, taken)
        dishes = [dish for dish in results.dishes if dish.image == capture.frame.series]
        if dishes and not isinstance(rgb := read_capture(store, capture), str):
            write_atomically(path, encode_jpeg(annotate_photo(rgb, dishes), 90))
