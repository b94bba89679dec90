"""From a Mask R-CNN's small masks to outlines, and one outline for each seed."""

import cv2
import numpy as np

from sproutwatch.vision.detections import box_intersections
from sproutwatch.vision.instances import Instance, boxes_of, ring_area_px2, trace_rings

# Smaller islands beside a seed's main part are noise.
_MIN_PART_SHARE = 0.1
_MIN_AREA_PX2 = 6
_SAME_SEED_SHARE = 0.5
_RASTER_BITS = 4


def trace_instance(
    masks: np.ndarray, xyxy: np.ndarray, name: str, score: float, size_wh: np.ndarray
) -> Instance | None:
    """`masks` span the box: what is visible of the seed, then all of it."""
    cell_wh = (xyxy[2:] - xyxy[:2]) / masks.shape[:0:-1]

    def rings_xy(mask: np.ndarray) -> list[np.ndarray]:
        return [(ring * cell_wh + xyxy[:2]).clip(0, size_wh) for ring in trace_rings(mask)]

    visible = rings_xy(masks[0])
    if not visible or (main_px2 := ring_area_px2(visible[0])) < _MIN_AREA_PX2:
        return None
    parts = [ring for ring in visible if ring_area_px2(ring) >= _MIN_PART_SHARE * main_px2]
    return Instance(parts, rings_xy(masks.max(axis=0))[0], name, float(score))


def rasterise(instance: Instance, corner_xy: np.ndarray, size_wh: np.ndarray) -> np.ndarray:
    """Ones on every pixel of this window that the seed touches."""
    mask = np.zeros(size_wh[::-1], np.uint8)
    rings = [(ring_xy - corner_xy - 0.5) * (1 << _RASTER_BITS) for ring_xy in instance.rings_xy]
    return cv2.fillPoly(mask, [ring.astype(np.int32) for ring in rings], 1, shift=_RASTER_BITS)


def without_repeats(candidates: list[Instance]) -> list[Instance]:
    """Of two that share most of either, the earlier stays.

    Boxes cannot decide this: those of long grains lying side by side overlap as much as repeats.
    """
    boxes, kept = boxes_of(candidates), np.zeros(len(candidates), bool)
    for row, one in enumerate(candidates):
        near = np.flatnonzero(kept & (box_intersections(boxes[[row]], boxes)[0] > 0))
        kept[row] = not any(_same_seed(one, candidates[other]) for other in near)
    return [candidates[row] for row in np.flatnonzero(kept)]


def _same_seed(one: Instance, other: Instance) -> bool:
    corner_xy = np.maximum(one.xyxy[:2], other.xyxy[:2])
    size_wh = np.ceil(np.minimum(one.xyxy[2:], other.xyxy[2:]) - corner_xy).astype(int)
    limit_px2 = _SAME_SEED_SHARE * min(one.area_px2, other.area_px2)
    if size_wh.prod() <= limit_px2:
        return False
    shared = rasterise(one, corner_xy, size_wh) & rasterise(other, corner_xy, size_wh)
    return int(np.count_nonzero(shared)) > limit_px2
