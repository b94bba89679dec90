"""A counted photo with each seed ringed and numbered. Nothing is drawn over a seed's body."""

from collections.abc import Sequence

import cv2
import numpy as np

from sproutwatch.reports.figures.overlays import EXCLUDED_RGB, GERMINATED_RGB, UNGERMINATED_RGB
from sproutwatch.results.model import DishResult, SeedResult
from sproutwatch.vision.rims import shrink

# A picture is scaled until the usual seed's box is this wide, if that enlarges it little enough.
_BOX_PX, _MAX_ZOOM = 70, 3
_FONT, _FONT_SIZE = cv2.FONT_HERSHEY_SIMPLEX, 0.5
_LABEL_DIRECTIONS = np.exp(1j * np.deg2rad([-45, -135, 45, 135, -90, 90, 0, 180]))


def annotate_photo(
    rgb: np.ndarray, dishes: Sequence[DishResult], max_side_px: int = 4000
) -> np.ndarray:
    """The part of the photo that holds these dishes' seeds, with room for their roots."""
    seeds = [seed for dish in dishes for seed in dish.seeds]
    if not seeds:
        return shrink(rgb, min(max_side_px / 2 / max(rgb.shape), 1))
    box_px = float(np.median([dish.locator.body_px() for dish in dishes]))
    boxes = np.array([_box(seed, box_px) for seed in seeds])
    left, top = near_xy = (boxes[:, :2].min(axis=0) - 2 * box_px).clip(0).astype(int)
    right, bottom = (boxes[:, 2:].max(axis=0) + 2 * box_px).astype(int)
    window = rgb[top:bottom, left:right]
    zoom = min(_BOX_PX / box_px, _MAX_ZOOM, max_side_px / max(window.shape))
    plain = shrink(window, zoom)
    boxes = (boxes - np.tile(near_xy, 2)) * zoom
    centres_xy, halves_wh = (boxes[:, :2] + boxes[:, 2:]) / 2, (boxes[:, 2:] - boxes[:, :2]) / 2

    picture, bodies = plain.copy(), np.zeros(plain.shape[:2], np.uint8)
    for seed, centre_xy, half_wh in zip(seeds, centres_xy, halves_wh, strict=True):
        _draw_oval(bodies, centre_xy, 0.7 * half_wh, (1,), cv2.FILLED)
        _draw_oval(picture, centre_xy, 1.1 * half_wh, _colour(seed), 3 if seed.germinated else 2)
    picture = cv2.copyTo(plain, bodies, picture)
    for seed, centre_xy, half_wh in zip(seeds, centres_xy, halves_wh, strict=True):
        _draw_number(picture, bodies, seed, centre_xy, 1.1 * half_wh)
    return picture


def _box(seed: SeedResult, usual_px: float) -> np.ndarray:
    """A seed that a person added has no box of its own."""
    if len(seed.observations.frames):
        return seed.observations.body_xyxy[0]
    return np.tile([seed.x, seed.y], 2) + np.array([-1, -1, 1, 1]) * usual_px / 2


def _colour(seed: SeedResult) -> tuple[int, ...]:
    return (
        EXCLUDED_RGB if seed.excluded else GERMINATED_RGB if seed.germinated else UNGERMINATED_RGB
    )


def _draw_oval(
    picture: np.ndarray,
    centre_xy: np.ndarray,
    half_wh: np.ndarray,
    colour: tuple[int, ...],
    width_px: int,
) -> None:
    oval = (centre_xy.tolist(), (2 * half_wh).tolist(), 0)
    if width_px != cv2.FILLED:  # a dark edge, so that the ring shows on a ground of its own colour
        cv2.ellipse(picture, oval, (30, 30, 30), width_px + 1, cv2.LINE_AA)
    cv2.ellipse(picture, oval, colour, width_px, cv2.LINE_AA)


def _draw_number(
    picture: np.ndarray,
    taken: np.ndarray,
    seed: SeedResult,
    centre_xy: np.ndarray,
    half_wh: np.ndarray,
) -> None:
    """On whichever side of the ring covers least: seeds, other numbers, and then roots."""
    text = f"{seed.number}{'?' * seed.doubtful}"
    size_wh = np.add(cv2.getTextSize(text, _FONT, _FONT_SIZE, 1)[0], 2)
    away_xy = np.c_[_LABEL_DIRECTIONS.real, _LABEL_DIRECTIONS.imag] * (half_wh + size_wh / 2)
    limit_xy = np.maximum(picture.shape[1::-1] - size_wh, 0)
    corners_xy = (centre_xy + away_xy - size_wh / 2).clip(0, limit_xy).astype(int).tolist()
    windows = [np.s_[y : y + size_wh[1], x : x + size_wh[0]] for x, y in corners_xy]
    costs = [
        1000 * taken[window].mean() + picture[window].std(axis=(0, 1)).sum() for window in windows
    ]
    best = int(np.argmin(costs))
    (x, y), window = corners_xy[best], windows[best]
    picture[window], taken[window] = _colour(seed), 1
    origin = (x + 1, y + int(size_wh[1]) - 2)
    cv2.putText(picture, text, origin, _FONT, _FONT_SIZE, (0, 0, 0), 1, cv2.LINE_AA)
