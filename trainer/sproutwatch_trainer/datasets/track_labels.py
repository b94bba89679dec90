"""A dish's labels in one frame, from its seeds' tracks and onsets, corrections included."""

import numpy as np

from sproutwatch.results.model import DISH_FLAGS, DishResult, SeedResult
from sproutwatch.tracking.registration import Pose
from sproutwatch.vision.detections import Detections

# With any of these, some seed may lack a box, and would be learnt as background.
_UNFIT_FLAGS = (
    "excluded",
    "seeds_too_small",
    "settling",
    "seed_count_differs",
    "correction_unmatched",
)


def why_unfit(dish: DishResult) -> str | None:
    flags = _UNFIT_FLAGS + (("extra_seeds",) if dish.design.seeds_sown is None else ())
    if raised := [flag for flag in flags if flag in dish.flags]:
        return DISH_FLAGS[raised[0]]
    if len(dish.counted_seeds) < len(dish.seeds):
        return "it has an excluded seed, whose class is not known"
    return None if any(len(seed.observations.frames) for seed in dish.seeds) else "it has no seeds"


class TrackLabels:
    """Boxes are in the frame's pixels."""

    def __init__(self, dish: DishResult) -> None:
        self._seeds = dish.seeds
        self._poses = {v.frame: v.pose for v in dish.frames if v.pose and not v.flaw}
        bodies = np.concatenate([seed.observations.body_xyxy for seed in dish.seeds])
        self._usual_half_wh = np.median(bodies[:, 2:] - bodies[:, :2], axis=0) / 2

    def frames(self) -> list[int]:
        """Those in which every seed's place and class are known."""
        return [f for f in self._poses if all(_is_known(seed, f) for seed in self._seeds)]

    def at(self, frame: int) -> Detections:
        return Detections.from_labels(
            *zip(*(self._row(s, frame) for s in self._seeds), strict=True)
        )

    def _row(self, seed: SeedResult, frame: int) -> tuple[np.ndarray, bool, np.ndarray, float]:
        xyxy, body_xyxy, radicle_px = self._seen(seed, frame)
        if seed.onset_frame is None or frame < seed.onset_frame:
            return body_xyxy, False, body_xyxy, 0.0
        return xyxy, True, body_xyxy, radicle_px

    def _seen(self, seed: SeedResult, frame: int) -> tuple[np.ndarray, np.ndarray, float]:
        """Where the model missed the seed, its nearest sighting is carried along with the dish."""
        seen, pose = seed.observations, self._poses[frame]
        if not len(seen.frames):
            xyxy = np.tile((seed.x, seed.y), 2) + np.r_[-self._usual_half_wh, self._usual_half_wh]
            xyxy = _carry(xyxy, self._poses[min(self._poses)], pose)
            return xyxy, xyxy, np.nan
        at = np.abs(seen.frames - frame).argmin()
        then = self._poses[seen.frames[at]]
        # The model's length means nothing where it saw no radicle.
        measured = seen.frames[at] == frame and seen.logits[at] > 0
        radicle_px = max(seen.radicle_px[at], 0) if measured else np.nan
        return _carry(seen.xyxy[at], then, pose), _carry(seen.body_xyxy[at], then, pose), radicle_px


def _is_known(seed: SeedResult, frame: int) -> bool:
    if "provisional" in seed.flags and frame >= (seed.onset_frame or 0):
        return False
    seen = seed.observations.frames
    if {"added", "corrected"} & set(seed.flags):
        return True
    # Unseen between its last ungerminated look and its first germinated one, it could be either.
    before, after = seen[seen <= frame], seen[seen >= frame]
    if not len(before) or not len(after):
        return False
    return before[-1] == frame or after[0] != seed.onset_frame


def _carry(xyxy: np.ndarray, then: Pose, now: Pose) -> np.ndarray:
    centre, half_wh = complex(*(xyxy[:2] + xyxy[2:]) / 2), (xyxy[2:] - xyxy[:2]) / 2
    [moved] = now.to_frame(then.to_dish(np.array([centre])))
    turn = now.rotation_scale / then.rotation_scale
    half_wh = np.hypot(turn.real * half_wh, turn.imag * half_wh[::-1])
    return np.tile((moved.real, moved.imag), 2) + np.r_[-half_wh, half_wh]
