"""Body boxes for labels that have none, so that fine-tuning does not unlearn them."""

from dataclasses import replace

import numpy as np
from scipy.optimize import linear_sum_assignment

from sproutwatch.detections import Detections, box_areas, box_intersections, box_iou
from sproutwatch.images import read_rgb
from sproutwatch.vision.deduplicate import deduplicate
from sproutwatch.vision.model import Model
from sproutwatch_trainer.datasets.sample import Sample
from sproutwatch_trainer.progress import tracked

_LEAST_SCORE = 0.2
_INSIDE_FRACTION = 0.7


def with_bodies(samples: list[Sample], model: Model) -> list[Sample]:
    """An ungerminated seed is all body. Of a germinated one, `model` says where the body lies."""

    def estimate(sample: Sample) -> Sample:
        if sample.has_bodies or not sample.labels.germinated.any():
            return sample
        found = deduplicate(model.detect(read_rgb(sample.image)), _LEAST_SCORE)
        bodies = estimate_bodies(sample.labels, found)
        return replace(sample, labels=replace(sample.labels, body_xyxy=bodies))

    return [estimate(sample) for sample in tracked(samples, "finding seed bodies")]


def estimate_bodies(labels: Detections, found: Detections) -> np.ndarray:
    """Pairs are one to one, since a long radicle's box may hold a neighbour's body as well.

    A box with no body found in it stands for its own body.
    """
    shared = box_intersections(labels.xyxy, found.body_xyxy)
    inside = shared >= _INSIDE_FRACTION * box_areas(found.body_xyxy)
    fits = inside * box_iou(labels.xyxy, found.xyxy) * found.scores
    bodies = labels.xyxy.copy()
    for row, column in zip(*linear_sum_assignment(fits, maximize=True), strict=True):
        if labels.germinated[row] and fits[row, column] > 0:
            near_xy, far_xy = np.tile(bodies[row].reshape(2, 2), 2)
            bodies[row] = found.body_xyxy[column].clip(near_xy, far_xy)
    return bodies
