"""The real photographs, which are not part of the repository."""

from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"
GERMINATION = SHARED / "data" / "germination"
needs_real_frames = pytest.mark.skipif(
    not GERMINATION.is_dir(), reason="the real frames are not in ../shared/data"
)
MASKS, CUTOUTS = SHARED / "data" / "masks", SHARED / "data" / "cutouts"
needs_real_photos = pytest.mark.skipif(
    not (MASKS.is_dir() and CUTOUTS.is_dir()), reason="the real photos are not in ../shared/data"
)
STILLS = SHARED / "data" / "stills"
needs_stills = pytest.mark.skipif(
    not STILLS.is_dir(), reason="the other labs' photos are not in ../shared/data"
)
