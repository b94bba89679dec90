"""Bodies and radicles for labels that have none, so that fine-tuning does not unlearn them."""

from dataclasses import replace

import numpy as np
from scipy.optimize import linear_sum_assignment

from sproutwatch.util.images import read_rgb
from sproutwatch.vision.deduplicate import deduplicate
from sproutwatch.vision.detections import Detections, box_areas, box_intersections, box_iou
from sproutwatch.vision.model import Model
from sproutwatch_trainer.datasets.sample import Sample
from sproutwatch_trainer.networks.look_losses import TRACED_PX
from sproutwatch_trainer.progress import tracked

_MIN_SCORE = 0.2
_INSIDE_FRACTION = 0.7


def is_complete(sample: Sample) -> bool:
    """An ungerminated seed is all body, and has no radicle."""
    traced = np.isfinite(sample.labels.radicle_xy[sample.labels.germinated]).all()
    return bool(traced and (sample.has_bodies or not sample.labels.germinated.any()))


def completed(samples: list[Sample], model: Model) -> list[Sample]:
    def complete(sample: Sample) -> Sample:
        if is_complete(sample):
            return sample
        found = deduplicate(model.detect(read_rgb(sample.image)), _MIN_SCORE)
        labels = complete_labels(sample.labels, found)
        if sample.has_bodies:
            labels = replace(labels, body_xyxy=sample.labels.body_xyxy)
        return replace(sample, labels=labels)

    return [complete(sample) for sample in tracked(samples, "finding bodies and radicles")]


def complete_labels(labels: Detections, found: Detections) -> Detections:
    """Pairs are one to one, since a long radicle's box may hold a neighbour's body as well.

    A box with no body found in it stands for its own body. A radicle is taken only from a model
    that saw it.
    """
    shared = box_intersections(labels.xyxy, found.body_xyxy)
    inside = shared >= _INSIDE_FRACTION * box_areas(found.body_xyxy)
    fits = inside * box_iou(labels.xyxy, found.xyxy) * found.scores
    filled = Detections.from_labels(labels.xyxy, labels.germinated_p, labels.xyxy.copy())
    for row, column in zip(*linear_sum_assignment(fits, maximize=True), strict=True):
        if labels.germinated[row] and fits[row, column] > 0:
            near_xy, far_xy = np.tile(labels.xyxy[row].reshape(2, 2), 2)
            filled.body_xyxy[row] = found.body_xyxy[column].clip(near_xy, far_xy)
            if found.germinated[column] and np.isfinite(found.radicle_px[column]):
                filled.radicle_px[row] = min(found.radicle_px[column], TRACED_PX)
                filled.radicle_xy[row] = found.radicle_xy[column]
    return filled
