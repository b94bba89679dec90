"""Which seeds lie partly under others, judged from their outlines.

A model sees which of two seeds is on top only where the light shows it. But a seed beneath always
has a piece missing from its outline, just where a neighbour is.
"""

import cv2
import numpy as np

from sproutwatch.vision.detections import box_intersections
from sproutwatch.vision.instances import Instance, boxes_of
from sproutwatch.vision.masks import rasterise

# Every seed is judged at one size: the side of a square of its area.
_SIDE_PX, _ROOM_PX = 64, 20
_CONTACT = np.ones((7, 7), np.uint8)
_MIN_FREE_SHARE, _MIN_FREE_POINTS = 0.3, 8


def covered_shares(seeds: list[Instance]) -> list[float]:
    """For each seed, how much of its completed shape others take up, over its own area."""
    boxes, shares = boxes_of(seeds), []
    for row, seed in enumerate(seeds):
        near = np.flatnonzero(box_intersections(boxes[[row]], boxes)[0])
        neighbours = [seeds[other] for other in near if other != row]
        shares.append(_covered_share(seed, neighbours) if neighbours else 0.0)
    return shares


def _covered_share(seed: Instance, neighbours: list[Instance]) -> float:
    zoom = _SIDE_PX / np.sqrt(seed.area_px2)
    shift_xy = _ROOM_PX - seed.xyxy[:2] * zoom
    seed = seed.moved(zoom, shift_xy)
    window = np.zeros(2), (seed.xyxy[2:] + _ROOM_PX).astype(int)
    others = np.max([rasterise(one.moved(zoom, shift_xy), *window) for one in neighbours], axis=0)
    points_xy = np.concatenate(seed.rings_xy).astype(np.float32)
    completed = rasterise(Instance([cv2.convexHull(points_xy)[:, 0]]), *window)
    xs, ys = points_xy.astype(int).T
    free_xy = points_xy[cv2.dilate(others, _CONTACT)[ys, xs] == 0]
    if len(free_xy) > max(_MIN_FREE_SHARE * len(points_xy), _MIN_FREE_POINTS):
        _add_ellipse(completed, free_xy)
    return float(np.count_nonzero(completed & others) / _SIDE_PX**2)


def _add_ellipse(mask: np.ndarray, through_xy: np.ndarray) -> None:
    """Points along a line fit an ellipse of any size, which says nothing."""
    centre_xy, axes_px, turn_deg = cv2.fitEllipseDirect(through_xy)
    if 0 < np.min(axes_px) <= np.max(axes_px) < 2 * max(mask.shape):
        cv2.ellipse(mask, (np.subtract(centre_xy, 0.5), axes_px, turn_deg), 1, cv2.FILLED)
