"""What a model file says about itself."""

from typing import Any, Literal

import numpy as np
from pydantic import BaseModel

from sproutwatch.germination.onsets import OnsetModel
from sproutwatch.vision.detections import CLASSES

CARD_KEY = "sproutwatch"
FORMAT_VERSION = 1
MAX_SEEDS = 1000
DISH_CROP_PX = 624
OUTPUTS = ("boxes", "scores", "class_scores", "body_boxes")
# A radicle's length, the error to expect of that, and points along it.
RADICLE_OUTPUTS = ("radicle_px", "radicle_error_px", "radicle_xy")
# For each box, the chance that a point in it shows the seed, and that the seed lies there at all.
MASKS_OUTPUT = "masks"
GIRTH_PX = 36.0

Task = Literal["germination", "measuring"]


class Weighing(BaseModel):
    """How the detector's log-odds and the second opinion's add up to one answer."""

    detector: float
    opinion: float
    bias: float = 0

    def of(self, detector_logits: np.ndarray, opinion_logits: np.ndarray) -> np.ndarray:
        return self.detector * detector_logits + self.opinion * opinion_logits + self.bias


class OpinionWeights(BaseModel):
    """In a time-lapse, a seed with a `sure_score` and a class beyond `sure_logit` is not asked."""

    seed: Weighing = Weighing(detector=1, opinion=0.7, bias=-1)
    # Training gives faint radicles less weight, so both networks lean to "ungerminated".
    germinated: Weighing = Weighing(detector=0.6, opinion=0.7, bias=0.5)
    sure_score: float = 0.9
    sure_logit: float = 2.5


class ModelCard(BaseModel):
    """Stored as JSON in the ONNX metadata, under `CARD_KEY`."""

    format_version: int = FORMAT_VERSION
    name: str
    task: Task = "germination"
    classes: tuple[str, ...] = CLASSES
    input_px: int = DISH_CROP_PX
    size_multiple_px: int = 16
    min_score: float = 0.5
    min_seed_px: float = 10
    # Added round each whole box, to match labels that leave more room than the training scenes.
    box_pad_px: float = 0
    # Photos are scaled for a measuring model until a disc this wide has the median seed's area.
    girth_px: float = GIRTH_PX
    # None for a model that decides alone.
    second_opinion: OpinionWeights | None = None
    # Fitted to this detector by `sproutwatch-train calibrate`.
    onsets: OnsetModel | None = None
    recipe: dict[str, Any] = {}
