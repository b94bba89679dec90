"""How well found outlines match true ones: the scores of Yang et al. (2021), counts and sizes."""

import io
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from pycocotools import mask as coco_masks
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from sproutwatch.util.images import read_rgb
from sproutwatch.vision.coco import coco_annotations, coco_dataset
from sproutwatch.vision.instances import SEED, Instance, boxes_of
from sproutwatch.vision.model import Model
from sproutwatch.vision.morphology import calipers
from sproutwatch.vision.segmentation import find_seeds
from sproutwatch_trainer.datasets.sample import Sample
from sproutwatch_trainer.evaluation.metrics import MATCH_IOU, match_boxes, match_overlaps
from sproutwatch_trainer.progress import tracked


@dataclass(frozen=True)
class Outcome:
    """One picture's found and true seeds."""

    found: list[Instance]
    truth: list[Instance]
    size_wh: tuple[int, ...]

    @cached_property
    def claims(self) -> np.ndarray:
        """For each found seed, the true one whose mask it matches, or -1."""
        return match_overlaps(self._overlaps(self.found, self.truth, False), self._scores)

    @property
    def matches(self) -> list[tuple[Instance, Instance]]:
        claims = zip(self.found, self.claims, strict=True)
        return [(found, self.truth[claim]) for found, claim in claims if claim >= 0]

    @property
    def missed(self) -> int:
        return len(self.truth) - len(self.matches)

    @property
    def invented(self) -> int:
        return len(self.found) - len(self.matches)

    @property
    def merges(self) -> int:
        """Found seeds that cover most of two true ones or more."""
        covered = self._overlaps(self.truth, self.found, True) > 0.5
        return int((covered.sum(axis=0) > 1).sum())

    @property
    def boxes_recalled(self) -> int:
        claims = match_boxes(boxes_of(self.found), self._scores, boxes_of(self.truth))
        return int((claims >= 0).sum())

    @property
    def _scores(self) -> np.ndarray:
        return np.array([one.score for one in self.found])

    def _overlaps(self, rows: list[Instance], columns: list[Instance], of_row: bool) -> np.ndarray:
        """Shared area over the union, or over the row's own area."""
        codes = [[self._encode(one) for one in side] for side in (rows, columns)]
        overlaps = coco_masks.iou(*codes, [of_row] * len(columns))
        return np.reshape(overlaps, (len(rows), len(columns)))

    def _encode(self, instance: Instance) -> dict[str, Any]:
        polygons = [ring_xy.ravel().tolist() for ring_xy in instance.rings_xy]
        return coco_masks.merge(coco_masks.frPyObjects(polygons, *self.size_wh[::-1]))


def segment_all(model: Model, samples: list[Sample]) -> list[Outcome]:
    """As `sproutwatch measure` finds them. A model of one class is not scored on classes."""
    outcomes = []
    for sample in tracked(samples, "scoring"):
        rgb, truth = read_rgb(sample.image), sample.instances or []
        if len(model.card.classes) == 1:
            truth = [replace(one, name=model.card.classes[0]) for one in truth]
        outcomes.append(Outcome(find_seeds(rgb, model), truth, rgb.shape[1::-1]))
    return outcomes


def mask_figures(outcomes: list[Outcome]) -> dict[str, Any]:
    """Fractions of 1. A merged seed is a missed one too, unless the merger matches it."""
    seeds = sum(len(one.truth) for one in outcomes)
    miscounted = sum(abs(len(one.found) - len(one.truth)) for one in outcomes)
    counts = ("missed", "invented", "merges")
    return (
        {"pictures": len(outcomes), "seeds": seeds}
        | {"found": sum(len(one.found) for one in outcomes), "count_error": miscounted / seeds}
        | {name: sum(getattr(one, name) for one in outcomes) for name in counts}
        | {"recall50": sum(one.boxes_recalled for one in outcomes) / seeds}
        | mask_precisions(outcomes)
        | size_errors([pair for one in outcomes for pair in one.matches])
    )


def mask_precisions(outcomes: list[Outcome]) -> dict[str, float]:
    """By pycocotools, but without its limit of 100 seeds a picture."""
    names = sorted({one.name for each in outcomes for one in each.found + each.truth} | {SEED})
    with redirect_stdout(io.StringIO()):
        scorer = COCOeval(*(_coco(outcomes, side, names) for side in ("truth", "found")), "segm")
        scorer.params.maxDets, scorer.params.areaRng = [10**6], [[0, np.inf]]
        scorer.evaluate()
        scorer.accumulate()
    # A class with no true seed is marked -1.
    by_iou = np.ma.masked_less(scorer.eval["precision"], 0).reshape(10, -1).mean(axis=1).filled(0)
    at = {round(iou, 2): float(ap) for iou, ap in zip(scorer.params.iouThrs, by_iou, strict=True)}
    return {"ap50": at[MATCH_IOU], "ap75": at[0.75], "ap": float(by_iou.mean())}


def size_errors(matches: list[tuple[Instance, Instance]]) -> dict[str, float | None]:
    """Of matched seeds: the mean relative error without its sign, and with it."""
    errors = np.array([np.divide(calipers(a)[:2], calipers(b)[:2]) - 1 for a, b in matches])
    return {
        f"{size}_{name}": float(fold(errors[:, column]).mean()) if matches else None
        for column, size in enumerate(("length", "width"))
        for name, fold in (("error", np.abs), ("bias", np.asarray))
    }


def _coco(outcomes: list[Outcome], side: str, names: list[str]) -> COCO:
    pictures = [
        (
            {"width": one.size_wh[0], "height": one.size_wh[1]},
            coco_annotations(getattr(one, side), names),
        )
        for one in outcomes
    ]
    coco = COCO()
    coco.dataset = coco_dataset(pictures, names, side)
    coco.createIndex()
    return coco
