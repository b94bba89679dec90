"""Whether a dish's picture can be trusted."""

from dataclasses import dataclass

import cv2
import numpy as np

from sproutwatch.flags import Flaw

_DARK_LEVEL = 32
_NIGHT_SHARE = 0.3
_WASHED_OUT_LEVEL = 205
_MIN_EDGE = 1.5
_MIN_SHARPNESS = 1.3
_FOG_CONTRAST = 0.4
_HAND_FRACTION = 0.12


@dataclass(frozen=True)
class Quality:
    """Measured well inside the rim, which stays sharp when the lid fogs.

    `sharpness` is how much the strongest edges lose to a further blur: 1 when they are already
    blurred, and about 2 when crisp. `patchiness` is the share of the floor that has another colour.
    """

    darkest: float
    brightest: float
    contrast: float
    sharpness: float
    patchiness: float


def measure_quality(crop_rgb: np.ndarray) -> Quality:
    height, width = crop_rgb.shape[:2]
    floor = crop_rgb[height // 6 : -height // 6, width // 6 : -width // 6]
    half = cv2.resize(floor, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_LINEAR)
    smooth = cv2.GaussianBlur(half.astype(np.float32), (0, 0), 0.6)
    # The channel that shows the seeds best: red seeds on a blue cloth may be one shade of grey.
    channel = max(cv2.split(smooth), key=lambda plane: float(cv2.meanStdDev(plane)[1].item()))
    edge, blurred_edge = _edge(channel), _edge(cv2.GaussianBlur(channel, (0, 0), 1.5))
    darkest, brightest, _, _ = cv2.minMaxLoc(
        cv2.GaussianBlur(cv2.cvtColor(smooth, cv2.COLOR_RGB2GRAY), (5, 5), 0)
    )
    level = float(channel.mean()) + 10
    sharpness = edge / max(blurred_edge, 1e-3) if edge > _MIN_EDGE else 0
    values = (darkest, brightest, blurred_edge / level, sharpness, _patchiness(half))
    return Quality(*(round(value, 4) for value in values))


def own_flaw(quality: Quality) -> Flaw | None:
    """What is wrong with the picture, judged by itself."""
    if quality.brightest < _DARK_LEVEL:
        return Flaw.DARK
    if quality.darkest > _WASHED_OUT_LEVEL and quality.brightest - quality.darkest < 35:
        return Flaw.WASHED_OUT
    return Flaw.BLURRED if 0 < quality.sharpness < _MIN_SHARPNESS else None


def changed_flaw(quality: Quality, usual: Quality) -> Flaw | None:
    """What is wrong with the picture, judged against how the same dish usually looks."""
    if is_dark_beside(quality, usual):
        return Flaw.DARK
    if quality.contrast < _FOG_CONTRAST * usual.contrast:
        return Flaw.FOGGED
    if 0 < quality.sharpness - 1 < 0.5 * (usual.sharpness - 1):
        return Flaw.BLURRED
    return Flaw.OBSCURED if quality.patchiness > usual.patchiness + _HAND_FRACTION else None


def is_dark_beside(quality: Quality, other: Quality) -> bool:
    return quality.brightest < _NIGHT_SHARE * other.brightest


def _edge(plane: np.ndarray) -> float:
    """The slope of the strongest edges, in levels a pixel. Even one small seed has this many."""
    slopes = cv2.magnitude(*(cv2.Sobel(plane, cv2.CV_32F, *order) for order in ((1, 0), (0, 1))))
    return float(np.partition(slopes.ravel(), -30)[-30:].mean()) / 8


def _patchiness(rgb: np.ndarray) -> float:
    small = cv2.medianBlur(cv2.resize(rgb, (26, 26), interpolation=cv2.INTER_AREA), 5)
    colours = small.reshape(-1, 3).astype(np.float32)
    return float((np.abs(colours - np.median(colours, axis=0)).max(axis=1) > 40).mean())
