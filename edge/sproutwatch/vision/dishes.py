"""Naming the dishes in a frame by their cells, and cropping each to the model's scale."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from sproutwatch.errors import SproutwatchError
from sproutwatch.experiment import DEFAULT_GRID, Corner, Layout, cell_name
from sproutwatch.vision.card import DISH_CROP_PX
from sproutwatch.vision.detections import Detections
from sproutwatch.vision.rims import Rim, RimSearch, find_rims, shrink

DISH_RADIUS_PX = 300
_PX_PER_MM = 2 * DISH_RADIUS_PX / 85
# Within this much of the model's scale, the frame's own pixels are sharper than resampled ones.
_NATIVE_ZOOM = 0.06


class GridError(SproutwatchError):
    pass


@dataclass(frozen=True)
class Crop:
    """A point of the crop lies at `corner_xy + point / zoom` in the frame."""

    rgb: np.ndarray
    corner_xy: np.ndarray
    zoom: float

    def from_frame(self, seeds: Detections) -> Detections:
        return seeds.moved(self.zoom, -self.corner_xy * self.zoom)


def find_dishes(rgb: np.ndarray, layout: Layout) -> dict[str, Rim]:
    size_wh = np.array(rgb.shape[1::-1])
    if layout.shape == "tray":
        return _tray_cells(size_wh, layout.grid or (1, 1), layout.a1_corner)
    grid = layout.grid or DEFAULT_GRID
    search = _search(rgb, grid, layout)
    # A small ring fits part of a large rim, so the two sizes compete.
    if layout.grid is None and (large := _search(rgb, (1, 1), layout)).merit > search.merit:
        columns, rows = np.maximum(size_wh // (1.9 * large.rims[0].radius_px), 1).tolist()
        search, grid = large, (1, 1) if len(large.rims) == 1 else (int(columns), int(rows))
    # Dishes that fill less than half of their cells need a search of their own.
    rims = search.rims or _search(rgb, grid, layout, 0.45).rims
    return _name(_with_placed(rims, layout, size_wh), size_wh, grid, layout.a1_corner)


def model_zoom(rim: Rim, layout: Layout) -> float:
    """Pixels at the model's scale to a pixel of the frame."""
    half_px = layout.size_mm * _PX_PER_MM / 2 if layout.shape == "tray" else DISH_RADIUS_PX
    return half_px / rim.radius_px


def crop_dish(rgb: np.ndarray, rim: Rim, layout: Layout) -> Crop:
    zoom = model_zoom(rim, layout)
    zoom = 1.0 if abs(zoom - 1) < _NATIVE_ZOOM else zoom
    crop_wh = np.array([DISH_CROP_PX] * 2)
    if layout.shape == "tray":
        crop_wh = np.round(np.array(rgb.shape[1::-1]) / (layout.grid or (1, 1)) * zoom).astype(int)
    window_wh = np.round(crop_wh / zoom).astype(int)
    corner_xy = np.round(np.array([rim.x, rim.y]) - window_wh / 2).astype(int)
    window = cut_window(rgb, corner_xy, window_wh)
    if zoom != 1:
        # Seeds must not alias, and a halving is much faster than an area filter at an odd ratio.
        window = shrink(window, 0.5) if zoom < 0.5 else window
        method = cv2.INTER_AREA if zoom < 0.75 else cv2.INTER_CUBIC
        window = cv2.resize(window, crop_wh.tolist(), interpolation=method)
    return Crop(window, corner_xy, float(crop_wh[0] / window_wh[0]))


def cut_window(rgb: np.ndarray, corner_xy: np.ndarray, size_wh: np.ndarray) -> np.ndarray:
    """A part of the picture; where it runs over the edge, the edge is repeated."""
    near = np.clip(corner_xy, 0, np.array(rgb.shape[1::-1]) - 1)
    far = np.clip(corner_xy + size_wh, near + 1, rgb.shape[1::-1])
    left, top = np.clip(near - corner_xy, 0, size_wh - (far - near)).tolist()
    right, bottom = (size_wh - (far - near) - (left, top)).tolist()
    inside = rgb[near[1] : far[1], near[0] : far[0]]
    return cv2.copyMakeBorder(inside, top, bottom, left, right, cv2.BORDER_REPLICATE)


def _search(
    rgb: np.ndarray, grid: tuple[int, int], layout: Layout, fill: float = 1.06
) -> RimSearch:
    cell_px = min(rgb.shape[1] / grid[0], rgb.shape[0] / grid[1])
    return find_rims(rgb, fill * cell_px / 2, layout.shape)


def _with_placed(found: list[Rim], layout: Layout, size_wh: np.ndarray) -> list[Rim]:
    rims = found
    for x, y, radius_px in layout.placed:
        if x < size_wh[0] and y < size_wh[1]:
            apart = [o for o in rims if math.hypot(o.x - x, o.y - y) > radius_px]
            rims = [*apart, Rim(x, y, radius_px)]
    return rims


def _cell(column: int, row: int, grid: Sequence[int], a1: Corner) -> str:
    """`column` and `row` count from the picture's top left."""
    return cell_name(
        grid[0] - 1 - column if a1.endswith("right") else column,
        grid[1] - 1 - row if a1.startswith("bottom") else row,
    )


def _tray_cells(size_wh: np.ndarray, grid: tuple[int, int], a1: Corner) -> dict[str, Rim]:
    width, height = (size_wh / grid).tolist()
    return {
        _cell(column, row, grid, a1): Rim((column + 0.5) * width, (row + 0.5) * height, width / 2)
        for row in range(grid[1])
        for column in range(grid[0])
    }


def _name(rims: list[Rim], size_wh: np.ndarray, grid: Sequence[int], a1: Corner) -> dict[str, Rim]:
    if not rims:
        return {}
    centres_xy = np.array([(rim.x, rim.y) for rim in rims])
    radius_px = rims[0].radius_px
    lines = [_lines(centres_xy[:, axis], radius_px) for axis in (0, 1)]
    gaps_px = np.concatenate([np.diff(np.unique(line)) for line in lines])
    neighbours_px = gaps_px[gaps_px < 3.7 * radius_px]
    pitch_px = float(np.median(neighbours_px)) if len(neighbours_px) else 2.07 * radius_px
    columns, rows = (_steps(lines[axis], pitch_px, grid[axis], size_wh[axis]) for axis in (0, 1))
    named = {_cell(c, r, grid, a1): o for c, r, o in zip(columns, rows, rims, strict=True)}
    if max(columns) >= grid[0] or max(rows) >= grid[1] or len(named) < len(rims):
        raise GridError(
            f"{len(rims)} dishes lie in {len(set(columns))} columns and {len(set(rows))} rows, "
            f"which is not a {grid[0]}x{grid[1]} grid; set the grid"
        )
    return dict(sorted(named.items()))


def name_in_rows(rims: list[Rim]) -> dict[str, Rim]:
    """Dishes that lie in no grid, named as one reads: A1, A2 and on, then the next row."""
    rows_px = _lines(np.array([rim.y for rim in rims]), rims[0].radius_px)
    named = {}
    for row, row_px in enumerate(np.unique(rows_px)):
        in_row = [rim for rim, y in zip(rims, rows_px, strict=True) if y == row_px]
        for column, rim in enumerate(sorted(in_row, key=lambda rim: rim.x)):
            named[cell_name(column, row)] = rim
    return named


def _lines(places_px: np.ndarray, radius_px: float) -> np.ndarray:
    """For each dish, the middle of the row or column that it stands in."""
    order = np.argsort(places_px)
    line = np.empty(len(order), int)
    line[order] = np.r_[0, np.cumsum(np.diff(places_px[order]) > 0.8 * radius_px)]
    return (np.bincount(line, places_px) / np.bincount(line))[line]


def _steps(lines_px: np.ndarray, pitch_px: float, count: int, side_px: int) -> list[int]:
    """Row or column numbers. Where outer ones are empty, the grid is taken to be centred."""
    middles_px, line = np.unique(lines_px, return_inverse=True)
    if len(middles_px) >= count:
        return line.tolist()
    steps = np.r_[0, np.cumsum(np.maximum(np.round(np.diff(middles_px) / pitch_px), 1))]
    first = np.mean((middles_px - side_px / 2) / pitch_px + (count - 1) / 2 - steps)
    return (steps + max(min(round(first), count - 1 - steps[-1]), 0)).astype(int)[line].tolist()
