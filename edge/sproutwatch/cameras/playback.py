"""Cameras with no hardware. Each goes on from the last saved frame, so a restart skips nothing."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from sproutwatch.cameras.protocol import CameraError, Settings
from sproutwatch.config import Config
from sproutwatch.experiment import DEFAULT_GRID
from sproutwatch.scenes.timelapse import Rig
from sproutwatch.util.files import natural_order
from sproutwatch.util.images import encode_jpeg, list_pictures

LastMetadata = Callable[[], dict[str, Any]]


class FolderCamera:
    """Gives the folder's next picture, in the order of their names, byte for byte."""

    def __init__(self, config: Config, last_metadata: LastMetadata) -> None:
        assert config.camera.path is not None
        self._folder, self._last_metadata = config.camera.path, last_metadata

    def capture(self, path: Path, locked_settings: Settings | None) -> dict[str, Any]:
        last = self._last_metadata()
        after = natural_order(last["source"]) if last.get("folder") == str(self._folder) else []
        for picture in list_pictures(self._folder):
            name = picture.relative_to(self._folder).as_posix()
            if natural_order(name) > after:
                shutil.copyfile(picture, path)
                return {"folder": str(self._folder), "source": name}
        raise CameraError(f"{self._folder} has no new picture")


class SimulatedCamera:
    """Photographs a drawn rig, which ages half an hour with each capture."""

    STEP_H = 0.5

    def __init__(self, config: Config, last_metadata: LastMetadata) -> None:
        self.rig = Rig(config.camera.seed, config.dishes.grid or DEFAULT_GRID)
        self._last_metadata = last_metadata

    def capture(self, path: Path, locked_settings: Settings | None) -> dict[str, Any]:
        hour = self._last_metadata().get("simulated_h", -self.STEP_H) + self.STEP_H
        path.write_bytes(encode_jpeg(self.rig.frame(hour)))
        return {"simulated_h": hour}
