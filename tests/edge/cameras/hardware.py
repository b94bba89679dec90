"""Stand-ins for the hardware, below the real scripts and child processes."""

import json
import shutil
import sys
from pathlib import Path

FAKES = Path(__file__).with_name("fakes")


class FakeCamera:
    """A scene whose `light` can be changed. It logs the controls that each capture asked for."""

    def __init__(self, folder, jpeg):
        self.folder = folder / "hardware"
        shutil.copytree(FAKES, self.folder)
        (self.folder / "scene.jpg").write_bytes(jpeg)
        self.environment = {"PYTHONPATH": str(self.folder)}
        self.settings = {"camera.backend": "picamera2", "camera.python": sys.executable}
        self._state = {}
        self.set(light=1, hang=False, focus=False)

    def set(self, **changes):
        self._state |= changes
        (self.folder / "state.json").write_text(json.dumps(self._state))

    def log(self, name="controls"):
        path = self.folder / f"{name}.log"
        return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []
