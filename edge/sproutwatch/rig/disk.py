"""Disk space: how much is left, and making do with less."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from sproutwatch.config import Config
from sproutwatch.errors import SproutwatchError
from sproutwatch.experiment import Layout
from sproutwatch.store.database import Store
from sproutwatch.store.frames import usual_frame_bytes
from sproutwatch.util.images import encode_jpeg, read_rgb
from sproutwatch.vision.dishes import find_dishes

_USUAL_FRAME_BYTES = 4e6
_CROPS_QUALITY = 80
# The rim must stay whole, with some ground round it, to be found again.
_KEPT_RADII = 1.15


@dataclass(frozen=True)
class Disk:
    """Free space. The reserve is the database's: pictures stop at it, and shrink at thrice it."""

    free_bytes: int
    reserve_bytes: float
    days_left: float

    @property
    def full(self) -> bool:
        return self.free_bytes <= self.reserve_bytes

    @property
    def nearly_full(self) -> bool:
        return self.free_bytes <= 3 * self.reserve_bytes


def measure_disk(folder: Path, store: Store | None, config: Config) -> Disk:
    frame_bytes = (usual_frame_bytes(store) if store else None) or _USUAL_FRAME_BYTES
    bytes_a_day = frame_bytes * 86400 / config.capture.interval_s
    free_bytes, reserve_bytes = shutil.disk_usage(folder).free, config.storage.reserve_mb * 1e6
    return Disk(free_bytes, reserve_bytes, max(free_bytes - reserve_bytes, 0) / bytes_a_day)


def keep_only_dishes(path: Path, layout: Layout) -> bool:
    """Blank all but the dishes and compress harder. They stay in place, so analysis is as ever."""
    try:
        rgb = read_rgb(path)
        rims = find_dishes(rgb, layout).values()
    except SproutwatchError:
        return False
    kept = np.full(rgb.shape[:2], layout.shape != "round" or not rims, np.uint8)
    for rim in rims:
        cv2.circle(kept, (round(rim.x), round(rim.y)), round(_KEPT_RADII * rim.radius_px), 1, -1)
    content = encode_jpeg(cv2.copyTo(rgb, kept, np.full_like(rgb, 128)), _CROPS_QUALITY)
    if smaller := len(content) < path.stat().st_size:
        path.write_bytes(content)
    return smaller
