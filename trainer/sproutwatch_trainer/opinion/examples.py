"""Close-ups to learn from: seeds, and things that a detector might take for one."""

from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from sproutwatch.scenes.paint import log_uniform
from sproutwatch.util.images import read_rgb
from sproutwatch.vision.close_ups import CLOSE_UP_PX, SPAN_DIAGONALS, close_up, to_close_up
from sproutwatch.vision.detections import Detections, box_iou
from sproutwatch_trainer.datasets.sample import Sample
from sproutwatch_trainer.opinion.network import PATCH_PX, patch_centres_xy, seen_patches
from sproutwatch_trainer.training.augment import relight

_NOT_A_SEED_SHARE = 0.24
# A box that overlaps every seed's less than this is not a seed, even if it lies on one.
MAX_FALSE_IOU = 0.27
# A shorter radicle, in the scene's pixels or the close-up's, is hard to see and teaches less.
_PLAIN_RADICLE_PX = 8
# Smaller seeds are asked about less often, or any blurred speck would pass for one.
_SHARP_DIAGONAL_PX = 45
_PATCHES_XY = patch_centres_xy()[seen_patches()].numpy()


@dataclass(frozen=True)
class Find:
    """A box in a picture and the truth of it. What is not known is NaN, and teaches nothing."""

    rgb: np.ndarray
    centre_xy: np.ndarray
    diagonal_px: float
    is_seed: float
    germinated: float = np.nan
    class_weight: float = 1
    radicle_xy: np.ndarray = field(default_factory=lambda: np.full((1, 2), np.nan))


class Example(NamedTuple):
    close_up: np.ndarray
    is_seed: float
    germinated: float
    class_weight: float
    radicle_patches: np.ndarray


def find_in_scenes(rng: Generator, scenes: list[Sample]) -> Find:
    wants_seed = rng.random() > _NOT_A_SEED_SHARE
    while True:
        scene = scenes[rng.integers(len(scenes))]
        find = (_seed if wants_seed else _lookalike)(rng, read_rgb(scene.image), scene.labels)
        if find:
            return find


def _seed(rng: Generator, rgb: np.ndarray, labels: Detections) -> Find | None:
    diagonals_px = np.linalg.norm(labels.body_wh, axis=1)
    room_px = np.minimum(labels.centres_xy, rgb.shape[1::-1] - labels.centres_xy).min(axis=1)
    whole = np.flatnonzero(room_px > 0.55 * diagonals_px)
    # Scenes with many seeds are asked more often, but not in proportion: each is another species.
    if not len(whole) or rng.random() > 0.4 + len(whole) / 10:
        return None
    row = rng.choice(whole)
    diagonal_px, radicle_px = diagonals_px[row], labels.radicle_px[row]
    if diagonal_px < rng.uniform(0, _SHARP_DIAGONAL_PX):
        return None
    seen_px = radicle_px * min(CLOSE_UP_PX / (SPAN_DIAGONALS * diagonal_px), 1)
    weight = min(seen_px / _PLAIN_RADICLE_PX, 1) ** 0.7 if radicle_px > 0 else 1
    truth = 1, labels.germinated_p[row], weight, labels.radicle_xy[row]
    return Find(rgb, labels.centres_xy[row], diagonal_px, *truth)


def _lookalike(rng: Generator, rgb: np.ndarray, labels: Detections) -> Find | None:
    """One of the picture's strongest blobs that is not a seed; or a part of one, or a clump."""
    usual_px = np.median(labels.body_wh.max(axis=1)) if len(labels) else 45
    side_px = usual_px * log_uniform(rng, *[(0.45, 1.25), (0.25, 3.5)][int(rng.random() < 0.3)])
    side_px = float(np.clip(side_px, 8, 140))
    small = cv2.resize(rgb, None, fx=6 / side_px, fy=6 / side_px, interpolation=cv2.INTER_AREA)
    small = small.astype(np.float32)
    blobs = cv2.GaussianBlur(small, (0, 0), 1.2) - cv2.GaussianBlur(small, (0, 0), 3)
    strength = np.linalg.norm(blobs, axis=2)
    ys, xs = np.nonzero(strength >= cv2.dilate(strength, np.ones((3, 3))))
    centres_xy = (np.c_[xs, ys] + 0.5) * side_px / 6
    boxes = np.c_[centres_xy - side_px / 2, centres_xy + side_px / 2]
    false = box_iou(boxes, labels.tight_xyxy).max(axis=1, initial=0) < MAX_FALSE_IOU
    # A square on the middle of a long grain overlaps its box little, yet shows the grain.
    diagonals_px = np.linalg.norm(labels.body_wh, axis=1)
    near = np.linalg.norm(centres_xy[:, None] - labels.centres_xy, axis=2) < 0.2 * diagonals_px
    false &= ~(near & (np.abs(np.log(1.41 * side_px / diagonals_px)) < 0.7)).any(axis=1)
    false &= (np.minimum(centres_xy, rgb.shape[1::-1] - centres_xy) > side_px / 3).all(axis=1)
    chances = strength[ys, xs] ** 3 * false
    if strength[ys, xs][false].max(initial=0) < rng.uniform(2, 18):
        return None
    row = rng.choice(len(chances), p=chances / chances.sum())
    return Find(rgb, centres_xy[row], 1.41 * side_px, 0)


def example_of(rng: Generator, find: Find) -> Example:
    """Turned, mirrored and relit, in a box as far off as a detector's will be."""
    diagonal_px = find.diagonal_px * np.exp(rng.normal(0, 0.1))
    centre_xy = find.centre_xy + rng.normal(0, 0.03 * diagonal_px, 2)
    turn_deg, mirror = rng.uniform(0, 360), rng.choice([-1, 1])
    rgb = relight(close_up(find.rgb, centre_xy, diagonal_px, turn_deg)[:, ::mirror].copy(), rng)
    patches = np.full(len(_PATCHES_XY), 0 if find.germinated == 0 else np.nan)
    if find.germinated == 1 and np.isfinite(find.radicle_xy).all():
        path_xy = (find.radicle_xy - centre_xy) @ to_close_up(diagonal_px, turn_deg).T * (mirror, 1)
        path_xy = np.linspace(path_xy[:-1], path_xy[1:], 6).reshape(-1, 2)
        away_px = np.linalg.norm(_PATCHES_XY[:, None] - path_xy, axis=2).min(axis=1)
        patches = np.clip(2 - 2 * away_px / PATCH_PX, 0, 1)
    return Example(rgb, find.is_seed, find.germinated, find.class_weight, patches)
