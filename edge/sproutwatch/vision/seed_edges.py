"""How crisp the seeds themselves look. The rest of a picture can mislead: rims, drops and noise."""

from typing import NamedTuple

import cv2
import numpy as np

from sproutwatch.vision.detections import Detections

# The median of this many seeds is steady, and costs a few milliseconds.
_SAMPLED_SEEDS = 12
# Longer seeds are shrunk, so that their edges stay narrow beside the blurs below.
_MAX_LENGTH_PX = 80
# An edge's slope is measured after each of two blurs. The finer one only removes noise.
_FINE_PX, _COARSE_PX = 1.0, 2.5
# Slopes closer together than this are those of an edge too wide to measure.
_MIN_SLOPE_RATIO = 1.01
# Added to a level that is divided by, so that noise on black is not great contrast.
_BLACK_LEVEL = 15


class SeedEdges(NamedTuple):
    """`blur` is the Gaussian that would give edges this wide, in seed lengths.

    `contrast` is the edges' slope in a pixel, as a share of the brightness round them.
    """

    blur: float
    contrast: float


def measure_seed_edges(rgb: np.ndarray, seeds: Detections) -> SeedEdges | None:
    """The median over the surest seeds, or None if none lies in the picture."""
    surest = seeds[np.argsort(-seeds.scores, kind="stable")[:_SAMPLED_SEEDS]]
    length_px = float(np.median(surest.body_wh.max(axis=1)))
    zoom = min(_MAX_LENGTH_PX / length_px, 1)
    edges = []
    for left, top, right, bottom in surest.body_xyxy.clip(0).astype(int).tolist():
        patch = rgb[top:bottom, left:right]
        if min(patch.shape[:2]) * zoom > 2 * _COARSE_PX:
            patch = cv2.resize(patch, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
            edges.append(_edges_of(patch.astype(np.float32), length_px * zoom))
    return SeedEdges(*np.median(edges, axis=0).tolist()) if edges else None


def _edges_of(patch: np.ndarray, length_px: float) -> SeedEdges:
    """The slope of a step that is blurred by a and then by b goes as 1 / sqrt(a² + b²)."""
    fine, coarse = (_steepest(patch, blur_px, length_px) for blur_px in (_FINE_PX, _COARSE_PX))
    ratio = max(fine / max(coarse, 1e-3), _MIN_SLOPE_RATIO)
    variance = (_COARSE_PX**2 - (ratio * _FINE_PX) ** 2) / (ratio**2 - 1)
    level = float(np.linalg.norm(cv2.mean(patch))) + _BLACK_LEVEL
    return SeedEdges(np.sqrt(max(variance, 0)) / length_px, coarse / level)


def _steepest(patch: np.ndarray, blur_px: float, length_px: float) -> float:
    """The mean slope, over all colours, of as many pixels as lie along one side of the seed."""
    smooth = cv2.GaussianBlur(patch, (0, 0), blur_px)
    squares = cv2.Sobel(smooth, -1, 1, 0) ** 2 + cv2.Sobel(smooth, -1, 0, 1) ** 2
    slopes = np.sqrt(cv2.transform(squares, np.ones((1, 3)))).ravel() / 8
    count = min(max(round(length_px), 1), len(slopes))
    return float(np.partition(slopes, -count)[-count:].mean())
