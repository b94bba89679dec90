"""The daemon's model: loading it, switching it between frames, and surviving its failures."""

from pathlib import Path

import numpy as np

from sproutwatch.analysis.inference import detect_stored_frame, read_frame_rgb
from sproutwatch.daemon.context import Context
from sproutwatch.errors import SproutwatchError
from sproutwatch.flags import AlertKind
from sproutwatch.rig.installed_models import installed_model
from sproutwatch.store.detections import StoredDetections
from sproutwatch.store.frames import Frame
from sproutwatch.util.memory import release_freed_memory
from sproutwatch.vision.frame import FrameDetections
from sproutwatch.vision.model import Model

_TRIES_A_FRAME = 3


class ModelRunner:
    """Runs the installed model on frames, and loads it again after a failure."""

    def __init__(self, context: Context, model_path: Path | None = None) -> None:
        self._context, self._fixed_path = context, model_path
        self._loaded_path: Path | None = None
        self._failures = 0
        self.model: Model | None = None

    def load(self) -> Model:
        """The model now in force. Raises while that cannot be loaded, and frames then wait."""
        path = self._fixed_path or installed_model(self._context.store)
        if self.model is None or path != self._loaded_path:
            self.model, settings = None, self._context.config.model
            cache = self._context.store.folder / "tensorrt"
            model = Model(path, settings.threads, settings.provider, cache)
            release_freed_memory()
            model.warm_up()
            _rest(model)
            self.model, self._loaded_path = model, path
            problem = model.provider_problem
            self._context.set_alerts("model", {AlertKind.GPU_MISSING: problem} if problem else {})
            self._context.status_changed.set()
        return self.model

    def pixels(self, frame: Frame) -> np.ndarray | None:
        try:
            return read_frame_rgb(self._context.store, frame)
        except SproutwatchError:
            return None

    def detect(self, frame: Frame) -> tuple[StoredDetections, np.ndarray | None]:
        """What the saved file shows, ready to be stored, and its pixels if it has any."""
        model = self.load()
        release_freed_memory()
        try:
            detections, rgb = detect_stored_frame(self._context.store, frame, model, frame.layout)
            _rest(model)
        except Exception as error:
            # Reloading runs a warm-up. A model that keeps passing it is not what is wrong.
            self.model, self._failures = None, self._failures + 1
            if self._failures < _TRIES_A_FRAME:
                raise
            detections, rgb = FrameDetections(problem=f"analysis failed: {error}"), None
        self._failures = 0
        self.model = model
        return StoredDetections(frame.id, detections, model.id, model.card), rgb


def _rest(model: Model) -> None:
    """Free the model's buffers, for the summaries and the page, until the next frame."""
    model.rest()
    release_freed_memory()
