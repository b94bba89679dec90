"""Running an exported Faster or Mask R-CNN with ONNX Runtime."""

import hashlib
import json
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from pydantic import ValidationError

from sproutwatch.errors import SproutwatchError
from sproutwatch.vision.card import (
    CARD_KEY,
    FORMAT_VERSION,
    MASKS_OUTPUT,
    MAX_SEEDS,
    OUTPUTS,
    RADICLE_OUTPUTS,
    ModelCard,
    Task,
)
from sproutwatch.vision.detections import CLASSES, Detections
from sproutwatch.vision.instances import Instance
from sproutwatch.vision.masks import trace_instance
from sproutwatch.vision.opinion import SecondOpinion
from sproutwatch.vision.runtime import Session, move_to_gpu, open_session, shrinking_run

SHIPPED_MODEL = Path(__file__).parent.parent / "models" / "germination.onnx"
SHIPPED_MEASURING_MODEL = SHIPPED_MODEL.with_name("measuring.onnx")
MAX_INPUT_MEGAPIXELS = 13
_MIN_SCORE = 0.05
# A faint or tangled root gets no length, rather than one that the model expects to be this far off.
_MAX_RADICLE_ERROR_PX, _MAX_RADICLE_ERROR_SHARE = 4.0, 0.1


class TooManySeedsError(SproutwatchError):
    pass


class Model:
    """A germination detector, or for the task of measuring a Mask R-CNN. Threads may share it.

    `provider` is auto, cpu, cuda or tensorrt. Where a GPU that was asked for does not work, the
    model runs on the CPU and `provider_problem` says so.
    """

    def __init__(
        self,
        path: Path | None = None,
        threads: int = 0,
        provider: str = "auto",
        engine_cache: Path | None = None,
        task: Task = "germination",
    ) -> None:
        self.path = path = path or (
            SHIPPED_MEASURING_MODEL if task == "measuring" else SHIPPED_MODEL
        )
        content = path.read_bytes()
        self.sha256 = hashlib.sha256(content).hexdigest()
        self._session = open_session(content, path, threads)
        self.card = _read_card(self._session, path, task)
        self.id = f"{self.card.name}-{self.sha256[:8]}"
        self._outputs = [output.name for output in self._session.get_outputs()]
        self._threads = threads
        self.provider_problem: str | None = None
        if provider != "cpu":
            cache = engine_cache and engine_cache / self.sha256[:16]
            self.provider_problem = move_to_gpu(self._session, provider, cache, self.warm_up)

    @property
    def provider(self) -> str:
        """The one really in use: ONNX Runtime falls back to the CPU with only a warning."""
        return self._session.get_providers()[0]

    @cached_property
    def opinion(self) -> SecondOpinion:
        """Loaded when it is first asked: plain seeds need none."""
        return SecondOpinion(threads=self._threads)

    def warm_up(self) -> None:
        """Run once. A model, or a GPU, can load well and still fail at its first picture."""
        try:
            self._run(np.full((self.card.input_px, self.card.input_px, 3), 70, np.uint8))
        except Exception as error:  # ONNX Runtime's errors share no base class
            cause = " ".join(str(error).split())[:200]
            raise SproutwatchError(f"model {self.id} loads but does not run: {cause}") from None

    def rest(self) -> None:
        """Give back some 60 MB of working memory until the next picture."""
        if self.provider == "CPUExecutionProvider":  # TensorRT would build an engine for this size
            batch = pad_for_model(np.zeros((1, 1, 3), np.uint8), self.card.size_multiple_px)
            self._session.run(None, {"image": batch}, shrinking_run())

    def detect(self, rgb: np.ndarray) -> Detections:
        """Every candidate seed, best first, in the picture's own pixels and not deduplicated."""
        height, width = rgb.shape[:2]
        if width * height > MAX_INPUT_MEGAPIXELS * 1e6:
            raise SproutwatchError(
                f"the picture is {width}×{height}; the detector takes at most "
                f"{MAX_INPUT_MEGAPIXELS} megapixels, at about 600 px to a dish"
            )
        named = self._run(rgb)
        boxes, scores, class_scores, bodies = (named[name] for name in OUTPUTS)
        if len(scores) == MAX_SEEDS and scores[-1] >= self.card.min_score:
            raise TooManySeedsError(f"the picture has more seeds than the limit of {MAX_SEEDS}")
        # A radicle only ever adds to the body's box.
        boxes = np.c_[np.minimum(boxes, bodies)[:, :2], np.maximum(boxes, bodies)[:, 2:]]
        boxes += self.card.box_pad_px * np.array([-1, -1, 1, 1], np.float32)
        limits = np.array([width, height, width, height], np.float32)
        germinated_p = class_scores[:, 1] / np.maximum(scores, 1e-9)
        found = Detections(
            boxes.clip(0, limits), bodies.clip(0, limits), scores, germinated_p, *_radicles(named)
        )
        in_picture = ((bodies[:, :2] + bodies[:, 2:]) / 2 < (width, height)).all(axis=1)
        return found[in_picture & (scores >= _MIN_SCORE)]

    def segment(self, rgb: np.ndarray, min_score: float) -> tuple[list[Instance], bool]:
        """A measuring model's candidates, not deduplicated, and whether it had room for all."""
        named, size_wh = self._run(rgb), np.array(rgb.shape[1::-1])
        names = [self.card.classes[index] for index in named["class_scores"].argmax(axis=1)]
        rows = zip(named[MASKS_OUTPUT], named["boxes"], names, named["scores"], strict=True)
        traced = [trace_instance(*row, size_wh) for row in rows if row[-1] >= min_score]
        full = len(names) == MAX_SEEDS and np.median(named["scores"][-50:]) >= min_score
        return [one for one in traced if one], not full

    def _run(self, rgb: np.ndarray) -> dict[str, np.ndarray]:
        batch = pad_for_model(rgb, self.card.size_multiple_px)
        return dict(zip(self._outputs, self._session.run(None, {"image": batch}), strict=True))


def _radicles(named: dict[str, np.ndarray]) -> tuple[np.ndarray, ...]:
    if RADICLE_OUTPUTS[0] not in named:
        return (np.full_like(named["scores"], np.nan),)
    radicle_px, error_px, radicle_xy = (named[name] for name in RADICLE_OUTPUTS)
    doubted = error_px > _MAX_RADICLE_ERROR_PX + _MAX_RADICLE_ERROR_SHARE * radicle_px
    return np.where(doubted, np.nan, radicle_px), radicle_xy


def pad_for_model(rgb: np.ndarray, multiple_px: int) -> np.ndarray:
    """A batch of one picture, extended right and down to a size that the strides divide."""
    below, right = (max(-side % multiple_px, 2 * multiple_px - side) for side in rgb.shape[:2])
    if below or right:
        rgb = cv2.copyMakeBorder(rgb, 0, below, 0, right, cv2.BORDER_REPLICATE)
    return rgb[None]


def _read_card(session: Session, path: Path, task: Task) -> ModelCard:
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
    outputs = {out.name for out in session.get_outputs()}
    if task == "measuring":
        if card.task != task or not outputs >= {*OUTPUTS, MASKS_OUTPUT}:
            raise SproutwatchError(f"{path} is not a measuring model: it gives no masks")
    elif card.task != task or card.classes != CLASSES or not outputs >= set(OUTPUTS):
        raise SproutwatchError(f"{path} is not a germination detector")
    return card
