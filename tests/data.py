"""The real photographs, which are not part of the repository."""

from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"
GERMINATION = SHARED / "data" / "germination"
needs_real_frames = pytest.mark.skipif(
    not GERMINATION.is_dir(), reason="the real frames are not in ../shared/data"
)
