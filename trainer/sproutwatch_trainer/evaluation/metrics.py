"""Average precision as pycocotools computes it at an IoU of 0.5, and the confusion matrix."""

from dataclasses import dataclass

import numpy as np

from sproutwatch.util.images import read_rgb
from sproutwatch.vision.deduplicate import deduplicate
from sproutwatch.vision.detections import CLASSES, Detections, box_iou
from sproutwatch.vision.finder import find_as_it_is
from sproutwatch.vision.model import Model
from sproutwatch_trainer.datasets.sample import Sample
from sproutwatch_trainer.progress import tracked

BACKGROUND = len(CLASSES)
MATCH_IOU = 0.5
RECALLS = np.linspace(0, 1, 101)

Pair = tuple[Detections, Detections]


@dataclass(frozen=True)
class Call:
    """What became of one true seed or one detection. Classes index `CLASSES`, or are `BACKGROUND`.

    `certainty` is how sure the model was of its answer; of a miss it is taken to be quite sure.
    A miss has a `found_xyxy` where the model saw the seed, but its box fits too badly to count.
    """

    picture: int
    true_class: int
    found_class: int
    true_xyxy: np.ndarray | None
    found_xyxy: np.ndarray | None
    certainty: float


def detect_all(model: Model, samples: list[Sample]) -> list[Pair]:
    scored = tracked(samples, "scoring")
    return [_known(find_as_it_is(read_rgb(one.image), model).seeds, one.labels) for one in scored]


def _known(found: Detections, truth: Detections) -> Pair:
    """Without the seeds whose class is not known, and what was found on them."""
    unknown = np.isnan(truth.germinated_p)
    on_unknown = box_iou(found.xyxy, truth.xyxy[unknown]).max(axis=1, initial=0) >= MATCH_IOU
    return found[~on_unknown], truth[~unknown]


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
    return np.r_[precision, 0][np.searchsorted(right / true_count, RECALLS)]


def match_boxes(xyxy: np.ndarray, scores: np.ndarray, true_xyxy: np.ndarray) -> np.ndarray:
    """The true box that each box claims, best score first, or -1."""
    return match_overlaps(box_iou(xyxy, true_xyxy), scores)


def match_overlaps(overlaps: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The column that each row claims, best score first, or -1. It uses `overlaps` up."""
    claims = np.full(len(scores), -1)
    for row in np.argsort(-scores, kind="stable"):
        if overlaps[row].max(initial=0) >= MATCH_IOU:
            claims[row] = overlaps[row].argmax()
            overlaps[:, claims[row]] = 0
    return claims


def list_calls(pairs: list[Pair], min_score: float) -> list[Call]:
    """After deduplication, as in the paper. Boxes are paired whatever their classes."""
    calls = []
    for picture, (raw, truth) in enumerate(pairs):
        found = deduplicate(raw, min_score)
        claims = match_boxes(found.xyxy, found.scores, truth.xyxy)
        calls += [_call(picture, found, row, truth, claim) for row, claim in enumerate(claims)]
        missed = np.setdiff1d(np.arange(len(truth)), claims)
        calls += [_miss(picture, truth[[row]], found[claims < 0]) for row in missed]
    return calls


def confusion_matrix(calls: list[Call]) -> np.ndarray:
    """Counts, with true classes as rows and the model's as columns."""
    counts = np.zeros((BACKGROUND + 1, BACKGROUND + 1), int)
    for call in calls:
        counts[call.true_class, call.found_class] += 1
    return counts


def _call(picture: int, found: Detections, row: int, truth: Detections, claim: int) -> Call:
    said, xyxy = int(found.germinated[row]), found.xyxy[row]
    if claim < 0:
        return Call(picture, BACKGROUND, said, None, xyxy, float(found.scores[row]))
    certainty = float(found.class_scores[row, said])
    return Call(picture, int(truth.germinated[claim]), said, truth.xyxy[claim], xyxy, certainty)


def _miss(picture: int, seed: Detections, spare: Detections) -> Call:
    [overlaps] = box_iou(seed.xyxy, spare.xyxy)
    misfit_xyxy = spare.xyxy[overlaps.argmax()] if overlaps.max(initial=0) > 0.1 else None
    return Call(picture, int(seed.germinated[0]), BACKGROUND, seed.xyxy[0], misfit_xyxy, 1.0)
