"""Everything that is measured of one model on one set of labels."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from sproutwatch.errors import SproutwatchError
from sproutwatch.vision.model import Model
from sproutwatch_trainer.datasets.sample import Sample
from sproutwatch_trainer.datasets.splitting import SPLIT_FILE, Source, load_parts
from sproutwatch_trainer.evaluation import metrics
from sproutwatch_trainer.evaluation.curves import Curves, follow_dishes


@dataclass(frozen=True)
class Evaluation:
    model_id: str
    samples: list[Sample]
    pairs: list[metrics.Pair]
    calls: list[metrics.Call]
    curves: Curves | None

    def figures(self) -> dict[str, Any]:
        """Fractions of 1. The two errors are the paper's: shares of the whole confusion matrix."""
        counts = metrics.confusion_matrix(self.calls)
        paired = counts[: metrics.BACKGROUND, : metrics.BACKGROUND]
        return {
            "model": self.model_id,
            "pictures": len(self.samples),
            "model_labelled_pictures": sum(sample.model_labelled for sample in self.samples),
            "dishes": len({sample.dish for sample in self.samples}),
            "boxes": sum(len(sample.labels) for sample in self.samples),
            "map50": metrics.mean_average_precision(self.pairs),
            "ap50": metrics.average_precisions(self.pairs),
            "class_error": float((paired.sum() - np.trace(paired)) / counts.sum()),
            "localisation_error": float((counts.sum() - paired.sum()) / counts.sum()),
            "confusion": counts.tolist(),
        }

    def summary(self) -> str:
        figures = self.figures()
        by_model = (
            " (against model-labelled pictures)" if figures["model_labelled_pictures"] else ""
        )
        return (
            f"mAP50 {100 * figures['map50']:.1f}, wrong class {figures['class_error']:.1%}, "
            f"missed or invented {figures['localisation_error']:.1%}{by_model}; "
            f"pictures: {figures['pictures']}, dishes: {figures['dishes']}"
        )


def evaluate(model: Model, samples: list[Sample], interval_h: float | None = None) -> Evaluation:
    if not any(len(sample.labels) for sample in samples):
        raise SproutwatchError("the labels hold no seeds to score a model on")
    pairs, min_score = metrics.detect_all(model, samples), model.card.min_score
    curves = follow_dishes(model, samples, interval_h)
    return Evaluation(model.id, samples, pairs, metrics.list_calls(pairs, min_score), curves)


def samples_to_score(source: Source) -> list[Sample]:
    """A run's folder stands for its test dishes."""
    runs = [folder for folder in source.folders if (folder / SPLIT_FILE).is_file()]
    labelled = source.model_copy(update={"folders": [f for f in source.folders if f not in runs]})
    samples = labelled.load() if labelled.folders else []
    return samples + [sample for run in runs for sample in _test_samples(run)]


def _test_samples(run: Path) -> list[Sample]:
    if samples := load_parts(run).test:
        return samples
    raise SproutwatchError(f"{run} has no test dishes; name a folder of labels instead")
