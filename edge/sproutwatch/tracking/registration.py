"""Laying a dish's known seed pattern over the seeds in a frame.

Points are complex numbers. A pattern is in the dish's own coordinates: pixels at the model's scale
from its centre, turned as the dish first lay.
"""

from typing import NamedTuple

import numpy as np

# Every turn in steps of 3°, the smallest first. A step moves the outermost seed by 13 px.
_TURNS = np.exp(1j * np.radians(sorted(range(-177, 181, 3), key=abs)))
_SEARCH_SPREAD_PX = 14
# This many seeds tell turns apart, and so many of the best turns are then refined.
_MAX_SEARCH_SEEDS, _REFINED_TURNS = 40, 8
# Refining pairs seeds ever more closely: from a nudged dish's reach to a box's trembling.
_REFINING_REACHES_PX = (32, 18, 10)
# A seed this far from its place counts a third as much as one that is exactly there.
_NEAR_PX = 8
# Poses whose fit is within this share of the best are equally good.
_EQUAL_FIT_SHARE = 0.95
# A lifted dish changes scale by less than this share. Fewer seeds than this are not rescaled, since
# they would then fit almost anything.
_MAX_RESCALING, _MIN_RESCALED_SEEDS = 0.05, 6


class Pose(NamedTuple):
    """A point of the pattern lies at `rotation_scale * point + shift` in the frame."""

    rotation_scale: complex
    shift: complex

    @property
    def scale(self) -> float:
        """The frame's pixels to one of the dish's own."""
        return abs(self.rotation_scale)

    def to_frame(self, pattern: np.ndarray) -> np.ndarray:
        return self.rotation_scale * pattern + self.shift

    def to_dish(self, places: np.ndarray) -> np.ndarray:
        return (places - self.shift) / self.rotation_scale


def pair_up(known: np.ndarray, found: np.ndarray, within_px: float) -> np.ndarray:
    """For each known point the found one that is its nearest, and whose nearest it is, or -1."""
    if not len(known) or not len(found):
        return np.full(len(known), -1)
    distances_px = np.abs(known[:, None] - found)
    nearest, rows = distances_px.argmin(axis=1), np.arange(len(known))
    mutual = distances_px.argmin(axis=0)[nearest] == rows
    return np.where(mutual & (distances_px[rows, nearest] <= within_px), nearest, -1)


def closeness(pattern: np.ndarray, places: np.ndarray, pose: Pose) -> float:
    """How many seeds the pose explains, counting exact ones as 1 and near ones as less."""
    distances_px = np.abs(pattern[:, None] - pose.to_dish(places)).min(axis=1)
    return float(np.exp(-((distances_px / _NEAR_PX) ** 2)).sum())


def search_pose(pattern: np.ndarray, places: np.ndarray, starts: list[Pose]) -> Pose:
    """The best pose that turns one of `starts` about its centre, and nudges and scales it a little.

    Where turns fit equally well, as for seeds sown in a ring, the smallest wins.
    """
    poses = [
        _refine(pattern, places, Pose(start.rotation_scale * rotation_scale, start.shift))
        for start in starts
        for rotation_scale in _likely_turns(pattern, start.to_dish(places))
    ]
    fits = np.array([closeness(pattern, places, pose) for pose in poses])
    return poses[int(np.argmax(fits >= _EQUAL_FIT_SHARE * fits.max()))]


def _likely_turns(pattern: np.ndarray, places: np.ndarray) -> np.ndarray:
    sample = pattern[:: len(pattern) // _MAX_SEARCH_SEEDS + 1]
    distances_px = np.abs((_TURNS[:, None] * sample)[..., None] - places).min(axis=2)
    scores = np.exp(-((distances_px / _SEARCH_SPREAD_PX) ** 2) / 2).sum(axis=1)
    best = np.argsort(-scores, kind="stable")[:_REFINED_TURNS].tolist()
    unturned = 0
    return _TURNS[sorted({unturned, *best})]


def _refine(pattern: np.ndarray, places: np.ndarray, pose: Pose) -> Pose:
    scale = abs(pose.rotation_scale)
    for within_px in _REFINING_REACHES_PX:
        pairs = pair_up(pattern, pose.to_dish(places), within_px)
        ours, theirs = pattern[pairs >= 0], places[pairs[pairs >= 0]]
        if len(ours) < 2:
            break
        spread = ours - ours.mean()
        rotation_scale = np.vdot(spread, theirs - theirs.mean()) / np.vdot(spread, spread)
        freedom = _MAX_RESCALING if len(ours) >= _MIN_RESCALED_SEEDS else 0
        allowed_scale = np.clip(abs(rotation_scale), scale * (1 - freedom), scale * (1 + freedom))
        rotation_scale *= allowed_scale / abs(rotation_scale)
        pose = Pose(rotation_scale, theirs.mean() - rotation_scale * ours.mean())
    return pose
