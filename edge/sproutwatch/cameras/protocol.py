"""What the daemon asks of a camera."""

from pathlib import Path
from typing import Any, Protocol

from sproutwatch.errors import SproutwatchError

Settings = dict[str, Any]


class CameraError(SproutwatchError):
    pass


class Camera(Protocol):
    def capture(self, path: Path, locked_settings: Settings | None) -> dict[str, Any]:
        """Write one JPEG to `path`, and return what should be recorded with it.

        A camera with controls measures them if `locked_settings` is None, and returns those that
        it used under `settings`. Among them, `exposure` grows as the light fails.
        """
        ...
