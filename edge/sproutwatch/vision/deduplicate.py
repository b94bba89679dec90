"""One detection for each seed."""

import numpy as np

from sproutwatch.vision.detections import (
    BOX_MARGIN_PX,
    Detections,
    box_areas,
    box_intersections,
    box_iou,
)

_SAME_SEED_IOU = 0.5
_INSIDE_FRACTION = 0.8


def deduplicate(found: Detections, min_score: float) -> Detections:
    """Keep the best of each set of overlapping detections, whatever their classes.

    Overlap is judged on the bodies without their margin, so that neither crossing radicles nor
    the margins of small touching seeds make two seeds one.
    """
    order = np.argsort(-found.scores, kind="stable")
    found = found[order[found.scores[order] >= min_score]]
    half_wh = np.maximum(found.body_wh, BOX_MARGIN_PX) / 2
    bodies = np.c_[found.centres_xy - half_wh, found.centres_xy + half_wh]
    areas = box_areas(bodies)
    nested = box_intersections(bodies, bodies) > _INSIDE_FRACTION * np.minimum.outer(areas, areas)
    same = nested | (box_iou(bodies, bodies) > _SAME_SEED_IOU)
    kept: list[int] = []
    for row in range(len(found)):
        if not same[row, kept].any():
            kept.append(row)
    return found[kept]
