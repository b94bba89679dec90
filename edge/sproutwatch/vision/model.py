"""Running an exported Faster R-CNN with ONNX Runtime."""

import hashlib
import json
import os
from pathlib import Path

import cv2
import numpy as np
from pydantic import ValidationError

from sproutwatch.detections import CLASSES, Detections
from sproutwatch.errors import SproutwatchError
from sproutwatch.vision.card import (
    CARD_KEY,
    FORMAT_VERSION,
    MAX_SEEDS,
    OUTPUTS,
    RADICLE_OUTPUT,
    ModelCard,
)

# The Linux wheels report to Microsoft unless this is set before they are imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

SHIPPED_MODEL = Path(__file__).parent.parent / "models" / "germination.onnx"
MAX_INPUT_MEGAPIXELS = 13
_LEAST_SCORE = 0.05


class Model:
    """A detector. `detect` may be called from several threads at once."""

    def __init__(self, path: Path | None = None, threads: int = 0) -> None:
        path = path or SHIPPED_MODEL
        content = path.read_bytes()
        self._session = _open_session(content, path, threads)
        self.card = _read_card(self._session, path)
        self._outputs = [output.name for output in self._session.get_outputs()]
        self.id = f"{self.card.name}-{hashlib.sha256(content).hexdigest()[:8]}"

    @property
    def provider(self) -> str:
        return self._session.get_providers()[0]

    def detect(self, rgb: np.ndarray) -> Detections:
        """Every candidate seed, best first, in the picture's own pixels and not deduplicated."""
        height, width = rgb.shape[:2]
        if width * height > MAX_INPUT_MEGAPIXELS * 1e6:
            raise SproutwatchError(
                f"the picture is {width}×{height}; the detector takes at most "
                f"{MAX_INPUT_MEGAPIXELS} megapixels, at about 600 px to a dish"
            )
        batch = pad_for_model(rgb, self.card.size_multiple_px)
        named = dict(zip(self._outputs, self._session.run(None, {"image": batch}), strict=True))
        boxes, scores, class_scores, bodies = (named[name] for name in OUTPUTS)
        if len(scores) == MAX_SEEDS and scores[-1] >= self.card.min_score:
            raise SproutwatchError(f"the picture has more seeds than the limit of {MAX_SEEDS}")
        # A radicle only ever adds to the body's box.
        boxes = np.c_[np.minimum(boxes, bodies)[:, :2], np.maximum(boxes, bodies)[:, 2:]]
        limits = np.array([width, height, width, height], np.float32)
        germinated_p = class_scores[:, 1] / np.maximum(scores, 1e-9)
        radicle_px = named.get(RADICLE_OUTPUT, np.full_like(scores, np.nan))
        found = Detections(
            boxes.clip(0, limits), bodies.clip(0, limits), scores, germinated_p, radicle_px
        )
        in_picture = ((bodies[:, :2] + bodies[:, 2:]) / 2 < (width, height)).all(axis=1)
        return found[in_picture & (scores >= _LEAST_SCORE)]


def pad_for_model(rgb: np.ndarray, multiple_px: int) -> np.ndarray:
    """A batch of one picture, extended right and down to a size that the strides divide."""
    below, right = (max(-side % multiple_px, 2 * multiple_px - side) for side in rgb.shape[:2])
    return cv2.copyMakeBorder(rgb, 0, below, 0, right, cv2.BORDER_REPLICATE)[None]


def _open_session(content: bytes, path: Path, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    # A spinning thread would keep a core busy between captures.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    try:
        return onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])
    except Exception:  # ONNX Runtime's errors share no base class
        raise SproutwatchError(f"{path} is not an ONNX model, or it is damaged") from None


def _read_card(session: onnxruntime.InferenceSession, path: Path) -> ModelCard:
    text = session.get_modelmeta().custom_metadata_map.get(CARD_KEY)
    if text is None:
        raise SproutwatchError(f"{path} is an ONNX model, but not one made by sproutwatch-train")
    try:
        version = json.loads(text)["format_version"]
        if version != FORMAT_VERSION:
            raise SproutwatchError(
                f"{path} has model format {version}, and this Sproutwatch reads {FORMAT_VERSION}"
            )
        card = ModelCard.model_validate_json(text)
    except (ValidationError, ValueError, KeyError, TypeError):
        raise SproutwatchError(f"{path} has a model card that cannot be read") from None
    if card.classes != CLASSES or not {out.name for out in session.get_outputs()} >= set(OUTPUTS):
        raise SproutwatchError(f"{path} is not a germination detector")
    return card
