"""The daemon's model: loading it, switching it between frames, and surviving its failures."""

from pathlib import Path

import numpy as np

from sproutwatch.daemon.context import Context
from sproutwatch.daemon.memory import release_freed_memory
from sproutwatch.errors import SproutwatchError
from sproutwatch.pipeline.looking import read_frame_rgb
from sproutwatch.pipeline.models import installed_model
from sproutwatch.store.frames import Frame
from sproutwatch.vision.model import Model
from sproutwatch.vision.sightings import Look, look_at

_TRIES_A_FRAME = 3


class Looker:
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
            self.model, self._loaded_path = model, path
            problem = model.provider_problem
            self._context.set_alerts("model", {"gpu_missing": problem} if problem else {})
            self._context.status_changed.set()
        return self.model

    def pixels(self, frame: Frame) -> np.ndarray | None:
        try:
            return read_frame_rgb(self._context.store, frame)
        except SproutwatchError:
            return None

    def look(self, frame: Frame) -> tuple[Look, np.ndarray | None]:
        """What the saved file shows, and its pixels if it has any."""
        model = self.load()
        model.rest()
        release_freed_memory()
        found: tuple[Look, np.ndarray | None]
        try:
            rgb = read_frame_rgb(self._context.store, frame)
            found = look_at(rgb, model, self._context.layout_at(frame.id)), rgb
        except SproutwatchError as error:
            found = Look(problem=str(error)), None
        except Exception as error:
            # Reloading runs a warm-up. A model that keeps passing it is not what is wrong.
            self.model, self._failures = None, self._failures + 1
            if self._failures < _TRIES_A_FRAME:
                raise
            found = Look(problem=f"analysis failed: {error}"), None
        self._failures = 0
        self.model = model
        return found
