"""What a model file says about itself."""

from typing import Any, Literal

from pydantic import BaseModel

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
    recipe: dict[str, Any] = {}
