"""A picture of any size, in pieces at a model's scale. Memory then does not grow with it."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, product
from typing import NamedTuple

import cv2
import numpy as np

# In the model's pixels.
_TILE_PX, _MIN_SIDE_PX = 768, 16
# Two tiles may disagree about which holds a centre, so both keep it and one is dropped later.
_SEAM_PX = 12


class _Span(NamedTuple):
    """Along one axis: what a tile shows, and the part of that whose seeds are its own."""

    start: int
    end: int
    own_start: float
    own_end: float


@dataclass(frozen=True)
class Tile:
    """A point of the tile lies at `corner_xy + point / zoom` in the picture.

    `own_xyxy` is the part of the picture whose seeds are this tile's to report, and `inner_edges`
    says which of its left, top, right and bottom edges are not the picture's.
    """

    rgb: np.ndarray
    zoom: float
    shown_xyxy: np.ndarray
    own_xyxy: np.ndarray
    inner_edges: np.ndarray

    @property
    def corner_xy(self) -> np.ndarray:
        return self.shown_xyxy[:2]

    def owns(self, centres_xy: np.ndarray) -> np.ndarray:
        """Of places in the picture."""
        outside_px = np.maximum(self.own_xyxy[:2] - centres_xy, centres_xy - self.own_xyxy[2:])
        return (outside_px * self.zoom < _SEAM_PX).all(axis=-1)

    def cuts(self, xyxy: np.ndarray) -> bool:
        """Whether a box in the picture runs into an edge that another tile sees beyond."""
        return bool((self.inner_edges & (np.abs(xyxy - self.shown_xyxy) * self.zoom < 2)).any())


def tiles(rgb: np.ndarray, zoom: float, margin_px: float) -> Iterator[Tile]:
    """Anything up to twice `margin_px` long lies whole in the tile that owns its centre."""
    height, width = rgb.shape[:2]
    if min(height, width) * zoom < _MIN_SIDE_PX:
        return
    for rows, columns in product(*(_spans(side, zoom, margin_px) for side in (height, width))):
        shown_xyxy, own_xyxy = np.array([columns, rows]).T.reshape(2, 4)
        window = rgb[rows.start : rows.end, columns.start : columns.end]
        inner_edges = shown_xyxy != (0, 0, width, height)
        yield Tile(resized(window, zoom), zoom, shown_xyxy, own_xyxy, inner_edges)


def resized(rgb: np.ndarray, zoom: float) -> np.ndarray:
    method = cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
    return cv2.resize(rgb, None, fx=zoom, fy=zoom, interpolation=method)


def _spans(side_px: int, zoom: float, margin_px: float) -> list[_Span]:
    margin_px /= zoom
    count = max(1, int(np.ceil((side_px - 2 * margin_px) / (_TILE_PX / zoom - 2 * margin_px))))
    seams_px = np.linspace(margin_px, side_px - margin_px, count + 1)
    seams_px[[0, -1]] = 0, side_px
    return [
        _Span(max(int(near - margin_px), 0), min(int(far + margin_px), side_px), near, far)
        for near, far in pairwise(seams_px)
    ]
