"""Holding exposure, white balance and focus steady for each state of the lighting."""

import math
from pathlib import Path
from typing import Any

from sproutwatch.cameras.metering import mean_level
from sproutwatch.cameras.protocol import Camera

# A lock is a camera's `settings` and the mean `level` of the picture that they first gave.
Lock = dict[str, Any]
_OTHER_LIGHT = 1.45
_SAME_EXPOSURE = 1.4
_DARK_LEVEL = 25


def capture_locked(
    camera: Camera, path: Path, locks: list[Lock]
) -> tuple[dict[str, Any], list[Lock]]:
    """The capture's metadata, and the locks to keep, the latest first.

    The picture itself tells when the lighting has changed, so lamps on a timer, daylight and
    a day and night cycle need no schedule. Each state is measured once.
    """
    if locks:
        metadata = camera.capture(path, locks[0]["settings"])
        if _ratio(mean_level(path), locks[0]["level"]) < _OTHER_LIGHT:
            return metadata, locks
    metadata = camera.capture(path, None)
    # A lock made in the dark would blind the camera at dawn.
    if "settings" not in metadata or (level := mean_level(path)) < _DARK_LEVEL:
        return metadata, locks
    exposure = metadata["settings"]["exposure"]
    known = min(
        locks, key=lambda lock: _ratio(lock["settings"]["exposure"], exposure), default=None
    )
    if known and _ratio(known["settings"]["exposure"], exposure) < _SAME_EXPOSURE:
        others = [lock for lock in locks if lock is not known]
        return camera.capture(path, known["settings"]), [known, *others]
    return metadata, [{"settings": metadata["settings"], "level": level}, *locks]


def _ratio(a: float, b: float) -> float:
    return math.exp(abs(math.log(max(a, 1) / max(b, 1))))
