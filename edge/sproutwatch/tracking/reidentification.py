"""Whether a sighting shows a known dish's seeds, and how they now lie."""

import math
from statistics import median
from typing import NamedTuple

import numpy as np

from sproutwatch.tracking.registration import Pose, closeness, pair_up, search_pose
from sproutwatch.tracking.seed_tracker import SeedTracker
from sproutwatch.vision.frame import DishDetections

_SAME_PATTERN = 0.7
_SEARCHED_WITHIN_PX = 12
_FLOOR_RADIUS_PX = 250


class PatternMatch(NamedTuple):
    """`pairs` gives each pattern seed's detection, or -1. Unless `sure`, it could be luck."""

    pose: Pose
    within_px: float
    pairs: np.ndarray
    sure: bool = True
    disturbed: bool = False

    @property
    def matched(self) -> int:
        return int((self.pairs >= 0).sum())


class DishSignature(NamedTuple):
    """A dish as it was last seen. `seed_px` is at the model's scale, `radius_px` the frame's."""

    seed_tracker: SeedTracker
    pose: Pose
    radius_px: float
    seed_px: float

    @property
    def within_px(self) -> float:
        return min(max(0.4 * self.seed_px, 10), 24)

    def recognise(self, detected: DishDetections, in_place: bool) -> PatternMatch | None:
        pattern, places = self.seed_tracker.pattern, detected.places
        if not len(pattern) or not len(places):
            return None
        # As few as are left will do where they lay: people pick out the seeds that germinate.
        unmoved = self._match(detected, self.pose, self.within_px, 1) if in_place else None
        lying = closeness(pattern, places, self.pose)
        if unmoved and lying >= 0.75 * min(len(pattern), max(len(places), 3)):
            return unmoved
        pose = search_pose(pattern, places, self._starts(detected))
        if unmoved and closeness(pattern, places, pose) < lying + 1:
            return unmoved
        if turned := self._match(detected, pose, _SEARCHED_WITHIN_PX, min(len(pattern) - 1, 3)):
            moved_px = np.abs(pose.to_frame(pattern) - self.pose.to_frame(pattern)).mean()
            disturbed = bool(moved_px > 8 * abs(pose.rotation_scale))
            return turned._replace(within_px=self.within_px, disturbed=disturbed)
        return unmoved or (self._shaken(detected) if in_place else None)

    def _starts(self, detected: DishDetections) -> list[Pose]:
        """A rim of another size may mean a moved camera, or only another of the rim's rings."""
        growth = detected.rim.radius_px / self.radius_px
        scales = (1,) if abs(growth - 1) < 0.025 else (1, growth)
        return [Pose(self.pose.rotation_scale * scale, detected.centre) for scale in scales]

    def _match(
        self, detected: DishDetections, pose: Pose, within_px: float, least: float
    ) -> PatternMatch | None:
        pattern, places = self.seed_tracker.pattern, detected.places
        fewer = min(len(pattern), len(places))
        pairs = pair_up(pattern, pose.to_dish(places), within_px)
        if (pairs >= 0).sum() < max(_SAME_PATTERN * fewer, least, 1):
            return None
        if self._other_seeds(detected, pairs):
            return None
        return PatternMatch(
            pose, within_px, pairs, sure=closeness(pattern, places, pose) >= 0.55 * fewer
        )

    def _shaken(self, detected: DishDetections) -> PatternMatch | None:
        """Watering floats every seed a little way: nearly all must be closer than by chance."""
        more = max(len(detected.places), len(self.seed_tracker.pattern))
        within_px = 0.55 * _FLOOR_RADIUS_PX / math.sqrt(more)
        match = self._match(detected, self.pose, within_px, max(0.85 * more, 5))
        return match and match._replace(sure=False, disturbed=True)

    def _other_seeds(self, detected: DishDetections, pairs: np.ndarray) -> bool:
        """Sown through a template, new seeds lie where the old ones did, but have no radicles."""
        if self.seed_tracker.established and not 0.55 < seed_size_px(detected) / self.seed_px < 1.8:
            return True
        paired = zip(self.seed_tracker.in_pattern, pairs.tolist(), strict=True)
        now = [
            detected.logits[index] for seed, index in paired if index >= 0 and seed.recent_logit > 3
        ]
        return len(now) >= 3 and sum(logit < -1 for logit in now) >= 0.75 * len(now)


def seed_size_px(detected: DishDetections) -> float:
    return median(detected.body_wh.max(axis=1).tolist()) * detected.zoom
