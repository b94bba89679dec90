"""The one figure by which checkpoints and exports are compared."""

from sproutwatch.vision.model import Model
from sproutwatch_trainer.datasets.sample import Sample
from sproutwatch_trainer.evaluation.masks import mask_precisions, segment_all
from sproutwatch_trainer.evaluation.metrics import detect_all, mean_average_precision


def map50_of(model: Model, samples: list[Sample]) -> float | None:
    """Of the masks for a measuring model, else of the boxes. None where there are no seeds."""
    if model.card.task == "germination":
        return mean_average_precision(detect_all(model, samples))
    if not any(sample.instances for sample in samples):
        return None
    return mask_precisions(segment_all(model, samples))["ap50"]
