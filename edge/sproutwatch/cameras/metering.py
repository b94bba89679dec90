"""Measuring the light from a picture, for cameras that do not report what they chose."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image

from sproutwatch.cameras.protocol import CameraError

# Radicles are the palest thing on the bench, and must not be clipped.
_HIGHLIGHT_LEVEL = 215
_GAMMA = 2.2
_MAX_TRIES = 6


def small_rgb(path: Path) -> np.ndarray:
    """An eighth of the size, which a JPEG gives at little cost."""
    try:
        with Image.open(path) as image:
            image.draft("RGB", (image.width // 8, image.height // 8))
            return np.asarray(image.convert("RGB"))
    except OSError as error:
        raise CameraError(f"the camera gave a damaged picture: {error}") from None


def mean_level(path: Path) -> float:
    return float(small_rgb(path).mean())


def meter(shoot: Callable[[int], bool], path: Path, start: int, limits: tuple[int, int]) -> int:
    """The exposure at which the highlights are just short of white; `path` is left taken with it.

    `shoot` takes a picture to `path` at an exposure, and returns False if that cannot be set.
    """
    exposure = start
    for tries_left in reversed(range(_MAX_TRIES)):
        if not shoot(exposure):
            break
        level = max(float(np.quantile(small_rgb(path), 0.99)), 1)
        # A clipped picture does not say by how much it is too bright.
        factor = 0.25 if level >= 250 else min((_HIGHLIGHT_LEVEL / level) ** _GAMMA, 16)
        better = int(np.clip(exposure * factor, *limits))
        if not tries_left or 0.8 < better / exposure < 1.25:
            break
        exposure = better
    return exposure
