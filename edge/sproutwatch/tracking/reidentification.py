"""Whether a picture shows a known dish's seeds, and how they now lie.

Lengths are in pixels at the model's scale, unless they are said to be the frame's.
"""

import math
from typing import NamedTuple

import numpy as np

from sproutwatch.tracking.registration import Pose, closeness, pair_up, search_pose
from sproutwatch.tracking.seed_tracker import SeedTracker
from sproutwatch.vision.frame import DishDetections

# Seeds lie within this radius of a dish's centre.
_FLOOR_RADIUS_PX = 250
# Between pictures a seed's centre moves by less than this share of its length, within these limits.
_REACH_SHARE, _MIN_REACH_PX, _MAX_REACH_PX = 0.4, 10, 24
# A search tries many poses and so has more luck, and must fit more closely.
_SEARCHED_REACH_PX = 12
# Any two points can be turned onto two others.
_MIN_PATTERN_SEEDS = 3

# Shares of the seeds, known or found, whichever are fewer.
# This many must be paired for the pattern to be the same.
_PAIRED_SHARE = 0.7
# With this many exactly in place it is not luck, and with this many no search is needed.
_SURE_SHARE, _UNMOVED_SHARE = 0.55, 0.75

# A mean shift that rims and boxes do not make by trembling.
_DISTURBED_PX = 8
# A rim's radius trembles by less than this share.
_SAME_RIM_SHARE = 0.025

# Watering floats a seed by less than this share of the way to its neighbours. So loose a match
# needs nearly all of the seeds, and more than a handful.
_FLOATED_SHARE, _FLOATED_PAIRED_SHARE, _MIN_FLOATED_SEEDS = 0.55, 0.85, 5

# An overgrown dish is known by this share of its seeds, if they are this near their old places and
# this many times more than chance would put there.
_REMNANT_SHARE, _REMNANT_REACH_PX, _REMNANT_OVER_CHANCE = 0.3, 5, 5

# Seeds swell and shed their coats, but do not change in length by this factor.
_OTHER_LENGTH_FACTOR = 1.8
# The detector's odds of 20 to 1 for a radicle, and of 3 to 1 against. If this share of the seeds
# goes from the one to the other, they are new.
_SPROUTED_LOGIT, _BARE_LOGIT, _BARE_SHARE = 3, -1, 0.75


class PatternMatch(NamedTuple):
    """A known pattern laid over the detections. Unless `sure`, the fit could be luck.

    `pairs` gives each pattern seed's detection, or -1.
    """

    pose: Pose
    within_px: float
    pairs: np.ndarray
    sure: bool = True
    disturbed: bool = False

    @property
    def matched(self) -> int:
        return int((self.pairs >= 0).sum())


class DishSignature(NamedTuple):
    """A dish as it was last seen. `radius_px` is in the frame's pixels."""

    seed_tracker: SeedTracker
    pose: Pose
    radius_px: float
    seed_px: float

    @property
    def within_px(self) -> float:
        return min(max(_REACH_SHARE * self.seed_px, _MIN_REACH_PX), _MAX_REACH_PX)

    def recognise(self, detected: DishDetections, in_place: bool) -> PatternMatch | None:
        """`in_place` means that the picture shows the place where the dish last stood."""
        pattern, places = self.seed_tracker.pattern, detected.places
        if not len(pattern) or not len(places):
            return None
        if not in_place:
            return self._turned(detected, search_pose(pattern, places, self._starts(detected)))
        # One seed in its old place will do, since people pick out the seeds that germinate.
        unmoved = self._match(detected, self.pose, self.within_px, min_seeds=1)
        in_old_places = closeness(pattern, places, self.pose)
        expected = min(len(pattern), max(len(places), _MIN_PATTERN_SEEDS))
        if unmoved and in_old_places >= _UNMOVED_SHARE * expected:
            return unmoved
        pose = search_pose(pattern, places, self._starts(detected))
        if unmoved and closeness(pattern, places, pose) < in_old_places + 1:
            return unmoved
        return (
            self._turned(detected, pose)
            or unmoved
            or self._floated(detected)
            or self._remnant(detected)
        )

    def _starts(self, detected: DishDetections) -> list[Pose]:
        """A rim of another size may mean a moved camera, or only another of the rim's rings."""
        growth = detected.rim.radius_px / self.radius_px
        scales = (1,) if abs(growth - 1) < _SAME_RIM_SHARE else (1, growth)
        return [Pose(self.pose.rotation_scale * scale, detected.centre) for scale in scales]

    def _match(
        self, detected: DishDetections, pose: Pose, within_px: float, min_seeds: float
    ) -> PatternMatch | None:
        pattern, places = self.seed_tracker.pattern, detected.places
        fewer = min(len(pattern), len(places))
        pairs = pair_up(pattern, pose.to_dish(places), within_px)
        if (pairs >= 0).sum() < max(_PAIRED_SHARE * fewer, min_seeds, 1):
            return None
        if self._are_other_seeds(detected, pose, pairs):
            return None
        sure = closeness(pattern, places, pose) >= _SURE_SHARE * fewer
        return PatternMatch(pose, within_px, pairs, sure)

    def _turned(self, detected: DishDetections, pose: Pose) -> PatternMatch | None:
        """The match at a pose that a search has found."""
        pattern = self.seed_tracker.pattern
        min_seeds = min(len(pattern) - 1, _MIN_PATTERN_SEEDS)
        match = self._match(detected, pose, _SEARCHED_REACH_PX, min_seeds)
        moved_px = np.abs(pose.to_frame(pattern) - self.pose.to_frame(pattern)).mean()
        disturbed = bool(moved_px > _DISTURBED_PX * pose.scale)
        return match and match._replace(within_px=self.within_px, disturbed=disturbed)

    def _floated(self, detected: DishDetections) -> PatternMatch | None:
        """The match after watering, which floats every seed a little way."""
        more = max(len(detected.places), len(self.seed_tracker.pattern))
        within_px = _FLOATED_SHARE * _FLOOR_RADIUS_PX / math.sqrt(more)
        min_seeds = max(_FLOATED_PAIRED_SHARE * more, _MIN_FLOATED_SEEDS)
        match = self._match(detected, self.pose, within_px, min_seeds)
        return match and match._replace(sure=False, disturbed=True)

    def _remnant(self, detected: DishDetections) -> PatternMatch | None:
        """The match when leaves or droplets hide most seeds, and are found in their stead."""
        pattern, places = self.seed_tracker.pattern, self.pose.to_dish(detected.places)
        pairs = pair_up(pattern, places, _REMNANT_REACH_PX)
        chance = len(places) * (_REMNANT_REACH_PX / _FLOOR_RADIUS_PX) ** 2
        share = max(_REMNANT_SHARE, _REMNANT_OVER_CHANCE * chance)
        if (pairs >= 0).sum() < max(share * len(pattern), _MIN_PATTERN_SEEDS):
            return None
        if self._are_other_seeds(detected, self.pose, pairs):
            return None
        return PatternMatch(self.pose, self.within_px, pairs, sure=False)

    def _are_other_seeds(self, detected: DishDetections, pose: Pose, pairs: np.ndarray) -> bool:
        """Sown through a template, new seeds lie where the old ones did, but have no radicles."""
        growth = seed_size_px(detected, pose, pairs) / self.seed_px
        alike = 1 / _OTHER_LENGTH_FACTOR < growth < _OTHER_LENGTH_FACTOR
        if self.seed_tracker.established and not alike:
            return True
        bare_now = [
            detected.logits[index] < _BARE_LOGIT
            for seed, index in zip(self.seed_tracker.in_pattern, pairs.tolist(), strict=True)
            if index >= 0 and seed.recent_logit > _SPROUTED_LOGIT
        ]
        return len(bare_now) >= _MIN_PATTERN_SEEDS and sum(bare_now) >= _BARE_SHARE * len(bare_now)


def seed_size_px(detected: DishDetections, pose: Pose, pairs: np.ndarray | None = None) -> float:
    """The median length of the detections: of those in `pairs`, if that holds any."""
    lengths_px = detected.lengths_px(pose.scale)
    if pairs is not None and (pairs >= 0).any():
        lengths_px = lengths_px[pairs[pairs >= 0]]
    return float(np.median(lengths_px))
