"""Average precision, as pycocotools computes it at an IoU of 0.5."""

import numpy as np

from sproutwatch.detections import CLASSES, Detections, box_iou

MATCH_IOU = 0.5
_RECALLS = np.linspace(0, 1, 101)

Pair = tuple[Detections, Detections]


def average_precisions(pairs: list[Pair]) -> dict[str, float | None]:
    """AP50 of each class from (found, true) pairs; None for a class with no true seed."""
    curves = {name: precision_curve(pairs, index) for index, name in enumerate(CLASSES)}
    return {name: None if curve is None else float(curve.mean()) for name, curve in curves.items()}


def mean_average_precision(pairs: list[Pair]) -> float | None:
    known = [value for value in average_precisions(pairs).values() if value is not None]
    return float(np.mean(known)) if known else None


def precision_curve(pairs: list[Pair], class_index: int) -> np.ndarray | None:
    """The best precision at each recall of 0, 0.01 … 1."""
    scores, hits, true_count = [], [], 0
    for found, truth in pairs:
        true_xyxy = truth.xyxy[truth.germinated == class_index]
        scores.append(found.class_scores[:, class_index])
        hits.append(match_boxes(found.xyxy, scores[-1], true_xyxy) >= 0)
        true_count += len(true_xyxy)
    if true_count == 0:
        return None
    right = np.cumsum(np.concatenate(hits)[np.argsort(-np.concatenate(scores), kind="stable")])
    precision = np.maximum.accumulate((right / np.arange(1, len(right) + 1))[::-1])[::-1]
    return np.r_[precision, 0][np.searchsorted(right / true_count, _RECALLS)]


def match_boxes(xyxy: np.ndarray, scores: np.ndarray, true_xyxy: np.ndarray) -> np.ndarray:
    """The true box that each box claims, best score first, or -1."""
    overlaps, claims = box_iou(xyxy, true_xyxy), np.full(len(xyxy), -1)
    for row in np.argsort(-scores, kind="stable"):
        if overlaps[row].max(initial=0) >= MATCH_IOU:
            claims[row] = overlaps[row].argmax()
            overlaps[:, claims[row]] = 0
    return claims
