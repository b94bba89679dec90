"""A measuring model's scores on labelled photos, and their report."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from sproutwatch.errors import SproutwatchError
from sproutwatch.measuring.overlays import draw_overlay
from sproutwatch.measuring.photos import MeasuredPhoto
from sproutwatch.util.images import read_rgb
from sproutwatch.vision.model import Model
from sproutwatch.vision.morphology import measure_instance
from sproutwatch_trainer.datasets.sample import Sample
from sproutwatch_trainer.evaluation.masks import Outcome, mask_figures, segment_all
from sproutwatch_trainer.evaluation.pictures import jpeg_url
from sproutwatch_trainer.evaluation.report import write_page

_WORST_PICTURES = 6


@dataclass(frozen=True)
class MaskEvaluation:
    model_id: str
    samples: list[Sample]
    outcomes: list[Outcome]

    @cached_property
    def figures(self) -> dict[str, Any]:
        by_model = sum(sample.model_labelled for sample in self.samples)
        about = {"model": self.model_id, "model_labelled_pictures": by_model}
        return about | mask_figures(self.outcomes)

    def summary(self) -> str:
        text = (
            "recall {recall50:.3f}, mask AP50 {ap50:.3f}, AP75 {ap75:.3f}, AP@[.5:.95] {ap:.3f}; "
            "found {found} of {seeds} seeds in {pictures} pictures"
        ).format_map(self.figures)
        return text + (" (model-labelled)" if self.figures["model_labelled_pictures"] else "")

    def write_report(self, path: Path) -> None:
        pairs = zip(self.samples, self.outcomes, strict=True)
        worst = sorted(pairs, key=lambda pair: -pair[1].missed - pair[1].invented)[:_WORST_PICTURES]
        shown = [(sample.image.name, one, _overlay_url(sample, one)) for sample, one in worst]
        write_page(path, "masks.html", figures=self.figures, worst=shown)


def evaluate_masks(model: Model, samples: list[Sample]) -> MaskEvaluation:
    if not any(sample.instances for sample in samples):
        raise SproutwatchError("the labels hold no seeds to score a model on")
    return MaskEvaluation(model.id, samples, segment_all(model, samples))


def _overlay_url(sample: Sample, outcome: Outcome) -> str:
    """The overlay of `measure`, whose second colour here marks seeds that match no label."""
    rgb = read_rgb(sample.image)
    seeds = [
        replace(measure_instance(rgb, one), cut_by_edge=False, partly_hidden=bool(claim < 0))
        for one, claim in zip(outcome.found, outcome.claims, strict=True)
    ]
    photo = MeasuredPhoto(sample.image.name, (rgb.shape[1], rgb.shape[0]), seeds, None, [])
    return jpeg_url(draw_overlay(rgb, photo))
