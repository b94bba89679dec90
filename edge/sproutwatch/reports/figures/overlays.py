"""A dish as one picture shows it, with each seed's call drawn on."""

import cv2
import numpy as np

from sproutwatch.flags import SeedFlag
from sproutwatch.results.model import DishResult, SeedResult
from sproutwatch.tracking.dish_track import DishFrame
from sproutwatch.util.drawing import BLUE_RGB, ORANGE_RGB, VERMILION_RGB, draw_lines
from sproutwatch.vision.detections import Detections
from sproutwatch.vision.dishes import cut_window
from sproutwatch.vision.rims import shrink

# Line weight differs too.
GERMINATED_RGB, UNGERMINATED_RGB, EXCLUDED_RGB = BLUE_RGB, ORANGE_RGB, (170, 170, 170)
# A dish's picture shows a little more than the dish.
WINDOW_RADII = 2.08
_MIN_SIDE_FOR_LENGTHS_PX = 480


def annotate_dish(
    rgb: np.ndarray, dish: DishResult, dish_frame: DishFrame, side_px: int = 624
) -> np.ndarray:
    """A dish cut from the whole frame `rgb`, in which it has been located, with its calls."""
    assert dish_frame.rim is not None
    window_wh = np.full(2, round(WINDOW_RADII * dish_frame.rim.radius_px))
    corner_xy = np.round(np.array([dish_frame.rim.x, dish_frame.rim.y]) - window_wh / 2).astype(int)
    zoom = side_px / window_wh[0]
    picture = shrink(cut_window(rgb, corner_xy, window_wh), zoom)
    for seed in dish.seeds:
        for xyxy in seed.observations.xyxy[seed.observations.frames == dish_frame.frame]:
            _draw_seed(picture, seed, dish_frame.frame, (xyxy - np.tile(corner_xy, 2)) * zoom)
    return picture


def _draw_seed(picture: np.ndarray, seed: SeedResult, frame: int, xyxy: np.ndarray) -> None:
    germinated = seed.onset_frame is not None and frame >= seed.onset_frame
    colour = EXCLUDED_RGB if seed.excluded else GERMINATED_RGB if germinated else UNGERMINATED_RGB
    label = f"{seed.number}{'?' if germinated and SeedFlag.PROVISIONAL in seed.flags else ''}"
    [radicle_mm] = seed.radicle_lengths_mm[seed.observations.frames == frame]
    if radicle_mm > 0 and picture.shape[0] >= _MIN_SIDE_FOR_LENGTHS_PX:
        label += f": {radicle_mm:.1f} mm"
    _draw_box(picture, xyxy, colour, germinated, label)


def annotate_detections(rgb: np.ndarray, seeds: Detections) -> np.ndarray:
    """One picture's own calls, with each radicle as the model traced and measured it."""
    picture = rgb.copy()
    for row, germinated in enumerate(seeds.germinated.tolist()):
        measured = germinated and np.isfinite(seeds.radicle_px[row])
        colour = GERMINATED_RGB if germinated else UNGERMINATED_RGB
        label = f"{seeds.radicle_px[row]:.0f} px" if measured else ""
        _draw_box(picture, seeds.xyxy[row], colour, germinated, label)
        if measured:
            draw_lines(picture, [seeds.radicle_xy[row]], VERMILION_RGB)
    return picture


def _draw_box(
    picture: np.ndarray, xyxy: np.ndarray, colour: tuple[int, ...], germinated: bool, label: str
) -> None:
    left, top, right, bottom = xyxy.round().astype(int).tolist()
    cv2.rectangle(
        picture, (left, top), (right, bottom), colour, 2 if germinated else 1, cv2.LINE_AA
    )
    if not label:
        return
    size = float(np.clip(picture.shape[0] / 1300, 0.35, 0.7))
    (width, height), _ = cv2.getTextSize(label, cv2.FONT_HERSHEY_SIMPLEX, size, 1)
    cv2.rectangle(picture, (left, top - height - 3), (left + width + 3, top), colour, -1)
    cv2.putText(
        picture,
        label,
        (left + 2, top - 2),
        cv2.FONT_HERSHEY_SIMPLEX,
        size,
        (0, 0, 0),
        1,
        cv2.LINE_AA,
    )
