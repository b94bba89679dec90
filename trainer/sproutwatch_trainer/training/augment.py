"""Changes to a picture that leave its labels true."""

import cv2
import numpy as np
from numpy.random import Generator

from sproutwatch.vision.detections import BOX_MARGIN_PX, Detections

# Flips give the quarter turns exactly. Beyond a few degrees more, a turned box is only a guess.
_MAX_TURN_DEG = 10
_MOST_ZOOM = 1.25


def cut_window(
    rgb: np.ndarray, labels: Detections, side_px: int, warp: bool, rng: Generator
) -> tuple[np.ndarray, Detections]:
    """A square of the picture, mostly round a seed; with `warp`, half are turned and rescaled."""
    warped = warp and rng.random() < 0.5
    if not warped and rgb.shape[:2] == (side_px, side_px):
        return rgb, labels
    turn_deg = rng.uniform(-_MAX_TURN_DEG, _MAX_TURN_DEG) if warped else 0.0
    zoom = _MOST_ZOOM ** rng.uniform(-1, 1) if warped else 1.0
    window, linear, shift_xy = warp_window(rgb, labels.centres_xy, side_px, turn_deg, zoom, rng)
    xyxy, body_xyxy = (_move(boxes, linear, shift_xy) for boxes in (labels.xyxy, labels.body_xyxy))
    radicles = labels.radicle_px * zoom, labels.radicle_xy @ linear.T + shift_xy
    moved = Detections.from_labels(xyxy, labels.germinated, body_xyxy, *radicles)
    return window, _in_window(moved, side_px)


def warp_window(
    rgb: np.ndarray,
    seeds_xy: np.ndarray,
    side_px: int,
    turn_deg: float,
    zoom: float,
    rng: Generator,
    method: int = cv2.INTER_LINEAR,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The window, and the matrix and shift that take the picture's points into it."""
    centre_xy = _window_centre(np.array(rgb.shape[1::-1]), seeds_xy, side_px / zoom, rng)
    linear = cv2.getRotationMatrix2D((0, 0), turn_deg, zoom)[:, :2]
    shift_xy = np.round(side_px / 2 - linear @ centre_xy)
    # Boxes count from a pixel's corner, and OpenCV from its middle.
    matrix = np.c_[linear, shift_xy + linear.sum(axis=1) / 2 - 0.5]
    window = cv2.warpAffine(
        rgb, matrix, (side_px, side_px), flags=method, borderValue=cv2.mean(rgb)
    )
    return window, linear, shift_xy


def flip(rgb: np.ndarray, boxes: np.ndarray, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    """One of the eight quarter turns and mirror images."""
    for _ in range(2):
        if rng.random() < 0.5:
            rgb = cv2.flip(rgb, 1)
            boxes = boxes[..., [2, 1, 0, 3]] * (-1, 1, -1, 1) + np.tile((rgb.shape[1], 0), 2)
        rgb, boxes = cv2.transpose(rgb), boxes[..., [1, 0, 3, 2]]
    if rng.random() < 0.5:
        rgb, boxes = cv2.transpose(rgb), boxes[..., [1, 0, 3, 2]]
    return rgb, boxes


def relight(rgb: np.ndarray, rng: Generator) -> np.ndarray:
    levels = np.linspace(0, 1, 256)[:, None] ** np.exp(rng.normal(0, 0.12))
    curve = levels * rng.uniform(0.75, 1.1) * rng.normal(1, 0.04, 3) + rng.uniform(-0.03, 0.1)
    rgb = cv2.LUT(rgb, np.round(255 * curve.clip(0, 1)).astype(np.uint8)[None])
    return cv2.GaussianBlur(rgb, (0, 0), rng.uniform(0.3, 0.8)) if rng.random() < 0.2 else rgb


def _window_centre(
    size_wh: np.ndarray, seeds_xy: np.ndarray, span_px: float, rng: Generator
) -> np.ndarray:
    centre_xy = rng.uniform(0, size_wh)
    if len(seeds_xy) and rng.random() < 0.8:
        centre_xy = rng.choice(seeds_xy) + span_px * rng.uniform(-0.35, 0.35, 2)
    half_wh = np.minimum(span_px, size_wh) / 2
    return centre_xy.clip(half_wh, size_wh - half_wh)


def _move(xyxy: np.ndarray, linear: np.ndarray, shift_xy: np.ndarray) -> np.ndarray:
    """Move the ellipse inside each box, since moved corners would swell it. The margin is kept."""
    centres_xy = (xyxy[:, :2] + xyxy[:, 2:]) / 2 @ linear.T + shift_xy
    half_wh = (xyxy[:, 2:] - xyxy[:, :2]) / 2
    margins_px = np.minimum(half_wh, BOX_MARGIN_PX)
    half_wh = np.sqrt((half_wh - margins_px) ** 2 @ linear.T**2) + margins_px
    return np.c_[centres_xy - half_wh, centres_xy + half_wh]


def _in_window(labels: Detections, side_px: int) -> Detections:
    """A seed cut by the edge may have its radicle outside, so its class is no longer known."""
    away_px = np.abs(labels.centres_xy - side_px / 2).max(axis=1)
    labels = labels[away_px < side_px / 2 - 1]
    boxes = np.stack([labels.xyxy, labels.body_xyxy])
    xyxy, body_xyxy = inside = boxes.clip(0, side_px)
    body_cut = (np.abs(boxes - inside)[1] > BOX_MARGIN_PX).any(axis=1)
    germinated = np.where(body_cut, np.nan, labels.germinated_p)
    return Detections.from_labels(xyxy, germinated, body_xyxy, labels.radicle_px, labels.radicle_xy)
