"""A dish's labels in one frame, from its seeds' tracks and onsets, corrections included."""

import numpy as np

from sproutwatch.flags import DishFlag, SeedFlag
from sproutwatch.results.model import DishResult, SeedResult
from sproutwatch.tracking.registration import Pose
from sproutwatch.vision.detections import Detections

# With any of these, some seed may lack a box, and would be learnt as background.
_UNFIT_FLAGS = (
    DishFlag.EXCLUDED,
    DishFlag.SEEDS_TOO_SMALL,
    DishFlag.SETTLING,
    DishFlag.SEED_COUNT_DIFFERS,
    DishFlag.CORRECTION_UNMATCHED,
)


def why_unfit(dish: DishResult) -> str | None:
    flags = [*_UNFIT_FLAGS, DishFlag.EXTRA_SEEDS] if dish.seeds_sown is None else _UNFIT_FLAGS
    if raised := [flag for flag in flags if flag in dish.flags]:
        return raised[0].text
    return None if any(len(seed.observations.frames) for seed in dish.seeds) else "it has no seeds"


class TrackLabels:
    """A dish's seeds as labels, in the frame's pixels. What is not a seed is background."""

    def __init__(self, dish: DishResult, by_length: bool) -> None:
        self._seeds, self._by_length = dish.seeds, by_length
        self._poses = dish.locator.poses
        bodies = np.concatenate([seed.observations.body_xyxy for seed in dish.seeds])
        self._usual_half_wh = np.median(bodies[:, 2:] - bodies[:, :2], axis=0) / 2

    def frames(self) -> list[int]:
        """The frames in which every seed's place is known, and its class unless it is excluded."""
        return [f for f in self._poses if all(_is_known(seed, f) for seed in self._seeds)]

    def at(self, frame: int) -> Detections:
        return Detections.from_labels(
            *zip(*(self._row(s, frame) for s in self._seeds), strict=True)
        )

    def _row(self, seed: SeedResult, frame: int) -> tuple[np.ndarray, float, np.ndarray, float]:
        xyxy, body_xyxy, radicle_px = self._seen(seed, frame)
        germinated = self._shows_radicle(seed, frame)
        if germinated is None:
            return xyxy, np.nan, body_xyxy, np.nan
        return (xyxy, 1, body_xyxy, radicle_px) if germinated else (body_xyxy, 0, body_xyxy, 0)

    def _shows_radicle(self, seed: SeedResult, frame: int) -> bool | None:
        """The class that a model must learn, whatever the criterion. None if it is not known."""
        if seed.excluded:
            return None
        if seed.onset_frame is not None and frame >= seed.onset_frame:
            return True
        if not self._by_length:
            return False
        # The onset is when the set length was reached, and a shorter radicle may show before it.
        lengths_mm = seed.radicle_lengths_mm[seed.observations.frames == frame]
        return bool(lengths_mm[0] > 0) if np.isfinite(lengths_mm).any() else None

    def _seen(self, seed: SeedResult, frame: int) -> tuple[np.ndarray, np.ndarray, float]:
        """A seed's boxes and radicle. If it was missed, its nearest box moves with the dish."""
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
    seen = seed.observations.frames
    if seed.excluded:  # it may have been taken out of the dish
        return bool(frame <= seen.max(initial=0))
    if SeedFlag.PROVISIONAL in seed.flags and frame >= (seed.onset_frame or 0):
        return False
    if {SeedFlag.ADDED, SeedFlag.CORRECTED} & set(seed.flags):
        return True
    # Unseen between its last ungerminated frame and its first germinated one, it could be either.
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
