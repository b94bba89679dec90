"""Pasting seeds onto a ground, with their shadows, and tracing what stays visible of each."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from sproutwatch.scenes.paint import blur, direction, log_uniform, shade, sometimes
from sproutwatch.scenes.sprites import lay
from sproutwatch.scenes.water import Wetness, draw_surround
from sproutwatch.vision.instances import Instance, resample, ring_area_px2, trace_rings
from sproutwatch_trainer.synthetic.cutouts import RING_POINTS
from sproutwatch_trainer.synthetic.heaps import Placed

# Less of a seed than this cannot be told from a chip of one.
MIN_VISIBLE_SHARE = 0.12
_UNTOUCHED_SHARE = 0.997
_BORDER_PX = 4


@dataclass(frozen=True)
class _Patch:
    """A turned seed's premultiplied pixels, as far as they lie in the picture."""

    seed: Placed
    corner_xy: np.ndarray
    rgba: np.ndarray

    @property
    def window(self) -> tuple[slice, slice]:
        (x, y), (height, width) = self.corner_xy, self.rgba.shape[:2]
        return slice(y, y + height), slice(x, x + width)


def paste_seeds(
    rng: Generator,
    picture: np.ndarray,
    seeds: list[Placed],
    girth_px: float,
    wetness: Wetness | None,
) -> list[Instance]:
    """Later seeds lie on top. Returns those that can be seen."""
    patches = [_turn(seed, np.array(picture.shape[1::-1])) for seed in seeds]
    uncovered, instances = np.ones(picture.shape[:2], np.float32), []
    for patch in reversed(patches):
        visible = patch.rgba[..., 3] * uncovered[patch.window]
        uncovered[patch.window] -= visible
        instances += _label(patch, visible)
    if wetness and seeds:
        water = draw_surround(rng, 1 - uncovered, np.zeros_like(uncovered), wetness)
        lay(picture, water, np.zeros(2, int))
    _cast_shadows(rng, picture, 1 - uncovered, girth_px)
    contact, spread = sometimes(rng, 0.65, 0.1, 0.9), rng.uniform(0.01, 0.1)
    for patch in patches:
        gains = np.append(rng.normal(1, spread) + rng.normal(0, spread / 4, 3), 1)
        rgba = cv2.multiply(patch.rgba, tuple(gains))
        if contact:  # the little shadow that a seed casts on its neighbours
            rgba[..., 3] += (1 - rgba[..., 3]) * contact * blur(rgba[..., 3], 1.3)
        lay(picture, rgba, patch.corner_xy)
    return instances[::-1]


def _turn(seed: Placed, size_wh: np.ndarray) -> _Patch:
    body = seed.cutout.body
    corner_xy = (seed.outline_xy.min(axis=0) - _BORDER_PX).astype(int).clip(0, size_wh - 1)
    far_xy = (seed.outline_xy.max(axis=0) + _BORDER_PX + 1).astype(int).clip(corner_xy + 1, size_wh)
    linear, shrinkage = seed.linear / body.scale, body.scale / seed.zoom
    rgba = blur(body.rgba, 0.35 * shrinkage) if shrinkage > 2.5 else body.rgba
    middle_xy = (np.array(rgba.shape[1::-1]) - 1) / 2
    # Outlines count from a pixel's corner, and OpenCV from its middle.
    shift_xy = seed.centre_xy - corner_xy - 0.5 - linear @ middle_xy
    matrix = np.column_stack([linear, shift_xy])
    return _Patch(seed, corner_xy, cv2.warpAffine(rgba, matrix, (far_xy - corner_xy).tolist()))


def _label(patch: _Patch, visible: np.ndarray) -> list[Instance]:
    whole_xy, name = patch.seed.outline_xy.astype(np.float32), patch.seed.cutout.name
    whole_px2, visible_px2 = ring_area_px2(whole_xy), visible.sum()
    if visible_px2 < MIN_VISIBLE_SHARE * whole_px2:
        return []
    far_xy = patch.corner_xy + visible.shape[::-1]
    in_picture_xy = whole_xy.clip(patch.corner_xy, far_xy).astype(np.float32)
    uncut = np.array_equal(in_picture_xy, whole_xy)
    if uncut and visible_px2 > _UNTOUCHED_SHARE * patch.rgba[..., 3].sum():
        return [Instance([whole_xy], whole_xy, name)]
    rings_xy = [ring for ring in trace_rings(visible) if ring_area_px2(ring) > 0.03 * whole_px2]
    rings_xy = [resample(ring_xy, RING_POINTS) + patch.corner_xy for ring_xy in rings_xy]
    return [Instance(rings_xy, in_picture_xy, name)] if rings_xy else []


def _cast_shadows(rng: Generator, picture: np.ndarray, seeds: np.ndarray, girth_px: float) -> None:
    """From up to two lamps, hard or soft, and the gloom between seeds that lie close."""
    size_wh, gain = seeds.shape[::-1], np.ones_like(seeds)
    for chance, most_away in ((0.7, 0.35), (0.2, 0.3), (0.5, 0)):
        if strength := sometimes(rng, chance, 0.15, 0.85):
            x, y = direction(rng.uniform(0, 7)) * girth_px * rng.uniform(0, most_away)
            shadow = cv2.warpAffine(seeds, np.array([[1, 0, x], [0, 1, y]]), size_wh)
            side_px = 2 * int(girth_px * log_uniform(rng, 0.015, 0.22)) + 1
            gain *= 1 - strength * cv2.blur(cv2.blur(shadow, (side_px,) * 2), (side_px,) * 2)
    picture[:] = shade(picture, gain)
