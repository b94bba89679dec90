"""Training windows on photos whose seeds are outlined."""

import cv2
import numpy as np
from numpy.random import Generator

from sproutwatch.vision.card import GIRTH_PX
from sproutwatch.vision.instances import Instance, resample, ring_area_px2, typical_girth_px
from sproutwatch.vision.segmentation import MOST_ZOOM
from sproutwatch_trainer.datasets.outlines import boxed
from sproutwatch_trainer.datasets.sample import Sample
from sproutwatch_trainer.synthetic.pasting import MIN_VISIBLE_SHARE
from sproutwatch_trainer.training.augment import flip, warp_window

OUTLINE_POINTS = 48
_ZOOM_RANGE = 1.5


def outlined_window(
    rgb: np.ndarray, sample: Sample, side_px: int, warp: bool, rng: Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[str]]:
    """A flipped square of the photo, with its seeds' boxes, outlines and classes.

    Outlines are visible then whole, and NaN where not known.
    """
    seeds = sample.instances or []
    zoom, turn_deg = _view(sample, warp, rng)
    outlines_xy = np.reshape([_outlines(seed) for seed in seeds], (-1, 2, OUTLINE_POINTS, 2))
    names = [seed.name for seed in seeds]
    if zoom != 1 or rgb.shape[:2] != (side_px, side_px):
        rgb, outlines_xy = _move(rgb, outlines_xy, side_px, turn_deg, zoom, rng)
    kept = [row for row, (ring_xy, _) in enumerate(outlines_xy) if _shows(ring_xy, side_px)]
    # A point flips as a box of no size does.
    rgb, points = flip(rgb, np.tile(outlines_xy[kept], 2), rng)
    xyxy = np.reshape([_box(ring_xy, side_px) for ring_xy in points[:, 0, :, :2]], (-1, 4))
    return rgb, boxed(xyxy).xyxy, points[..., :2].clip(0, side_px), [names[row] for row in kept]


def _view(sample: Sample, warp: bool, rng: Generator) -> tuple[float, float]:
    """Zoom and turn. A real photo is brought to about the scale that `measure` will choose."""
    seeds = sample.instances
    fitting = GIRTH_PX / typical_girth_px(seeds) if seeds else rng.uniform(1, MOST_ZOOM)
    if sample.synthetic:
        # Scenes have every turn and size already, but not the magnified dust round tiny seeds.
        magnified = warp and fitting > _ZOOM_RANGE and rng.random() < 0.7
        return (min(fitting, MOST_ZOOM) if magnified else 1.0), 0.0
    if warp and rng.random() < 0.5:
        return fitting * _ZOOM_RANGE ** rng.uniform(-1, 1), rng.uniform(0, 90)
    return fitting, 0.0


def _outlines(seed: Instance) -> list[np.ndarray]:
    whole_xy = np.full((OUTLINE_POINTS, 2), np.nan) if seed.whole_xy is None else seed.whole_xy
    return [
        ring_xy if len(ring_xy) == OUTLINE_POINTS else resample(ring_xy, OUTLINE_POINTS)
        for ring_xy in (seed.outline_xy, whole_xy)
    ]


def _move(
    rgb: np.ndarray,
    outlines_xy: np.ndarray,
    side_px: int,
    turn_deg: float,
    zoom: float,
    rng: Generator,
) -> tuple[np.ndarray, np.ndarray]:
    if zoom < 1:  # a warp alone would alias
        rgb = cv2.resize(rgb, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        outlines_xy, zoom = outlines_xy * zoom, 1
    centres_xy = outlines_xy[:, 0].mean(axis=1)
    window, linear, shift_xy = warp_window(
        rgb, centres_xy, side_px, turn_deg, zoom, rng, cv2.INTER_CUBIC
    )
    return window, outlines_xy @ linear.T + shift_xy


def _inside(ring_xy: np.ndarray, side_px: int) -> np.ndarray:
    return ring_xy[(np.abs(ring_xy - side_px / 2) < side_px / 2 + 0.5).all(axis=1)]


def _shows(ring_xy: np.ndarray, side_px: int) -> bool:
    if ring_xy.min() >= 0 and ring_xy.max() <= side_px:
        return True
    enough = ring_area_px2(ring_xy.clip(0, side_px)) > MIN_VISIBLE_SHARE * ring_area_px2(ring_xy)
    return enough and len(_inside(ring_xy, side_px)) >= 3


def _box(ring_xy: np.ndarray, side_px: int) -> np.ndarray:
    inside_xy = _inside(ring_xy, side_px)
    return np.concatenate([inside_xy.min(axis=0), inside_xy.max(axis=0)])
