"""Measured seeds drawn on their photo, and their sizes as histograms."""

from typing import Any

import cv2
import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from sproutwatch.measuring.photos import MeasuredPhoto
from sproutwatch.measuring.tables import unit_of, whole_sizes
from sproutwatch.util.drawing import BLUE_RGB, ORANGE_RGB, draw_lines
from sproutwatch.vision.instances import typical_girth_px
from sproutwatch.vision.rims import shrink

# Okabe and Ito's sky blue and orange, which colour-blind readers tell apart.
WHOLE_RGB, PARTIAL_RGB = BLUE_RGB, ORANGE_RGB
# An overlay's seeds are about this wide, which leaves room for a number, if its side allows.
_GIRTH_PX, _SIDES_PX = 56, (1400, 4500)
_MAX_BINS = 24


def draw_overlay(rgb: np.ndarray, photo: MeasuredPhoto) -> np.ndarray:
    """Each seed's outline and number, and the rim of any dish that gave the scale."""
    girth_px = typical_girth_px(seed.instance for seed in photo.seeds) if photo.seeds else np.inf
    side_px = max(photo.size_wh)
    zoom = float(np.clip(side_px * _GIRTH_PX / girth_px, *_SIDES_PX) / side_px)
    picture = shrink(rgb, zoom)
    zoom_xy = np.divide(picture.shape[1::-1], photo.size_wh)
    for dish in photo.dishes:
        centre_xy = np.round(zoom_xy * (dish.x, dish.y)).astype(int).tolist()
        cv2.circle(picture, centre_xy, round(dish.radius_px * zoom), WHOLE_RGB, 2, cv2.LINE_AA)
    for seed in photo.seeds:
        rings = [ring_xy * zoom_xy for ring_xy in seed.instance.rings_xy]
        colour = WHOLE_RGB if seed.whole else PARTIAL_RGB
        draw_lines(picture, rings, colour, closed=True, width_px=1 + (girth_px * zoom > 40))
    size = float(np.clip(girth_px * zoom / 130, 0.35, 0.8))
    for number, seed in enumerate(photo.seeds, 1):
        _label(picture, str(number), zoom_xy * (seed.x, seed.y), size)
    return picture


def histograms_svg(photos: list[MeasuredPhoto]) -> str:
    """Histograms of all whole seeds. They are drawn directly, as matplotlib is slow to import."""
    unit = unit_of(photos)
    lengths, widths, areas, _ = np.concatenate([whole_sizes(photo) for photo in photos]).T
    roundness = np.array([seed.roundness for photo in photos for seed in photo.whole_seeds])
    panels = {
        f"Length, {unit}": lengths,
        f"Width, {unit}": widths,
        f"Area, {unit}²": areas,
        "Roundness": roundness,
    }
    pages = Environment(
        loader=PackageLoader("sproutwatch.measuring"), autoescape=True, undefined=StrictUndefined
    )
    return pages.get_template("histograms.svg").render(
        panels={title: _histogram(values) for title, values in panels.items() if len(values)},
        whole=len(lengths),
        seeds=sum(len(photo.seeds) for photo in photos),
    )


def _label(picture: np.ndarray, text: str, centre_xy: np.ndarray, size: float) -> None:
    (width, height), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, size, 1)
    x, y = int(centre_xy[0] - width / 2), int(centre_xy[1] + height / 2)
    cv2.rectangle(picture, (x - 1, y - height), (x + width + 1, y + 2), (0, 0, 0), cv2.FILLED)
    cv2.putText(picture, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, size, (255,) * 3, 1, cv2.LINE_AA)


def _histogram(values: np.ndarray) -> dict[str, Any]:
    bins = min(_MAX_BINS, 2 + 2 * np.cbrt(len(values)))
    step = _round_step(max(np.ptp(values), 0.02 * values.mean()) / bins)
    places = np.floor(values / step).astype(int)
    counts = np.bincount(places - places.min())
    edges = (places.min() + np.arange(len(counts) + 1)) * step
    return {"counts": counts.tolist(), "edges": [f"{edge:.6g}" for edge in edges]}


def _round_step(least: float) -> float:
    decade = 10 ** np.floor(np.log10(least))
    return next(step * decade for step in (1, 2, 5, 10) if step * decade >= least)
