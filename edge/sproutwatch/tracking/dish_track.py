"""One dish through time, with a verdict on each look at it."""

from typing import NamedTuple

import numpy as np

from sproutwatch.flags import Flaw
from sproutwatch.tracking.quality_baseline import QualityBaseline
from sproutwatch.tracking.registration import Pose
from sproutwatch.tracking.reidentification import DishSignature, PatternMatch, seed_size_px
from sproutwatch.tracking.seed_track import SeedTrack
from sproutwatch.tracking.seed_tracker import SeedTracker
from sproutwatch.vision.frame import DishDetections
from sproutwatch.vision.rims import Rim

_MAX_COVERED_FRAMES = 2


class DishFrame(NamedTuple):
    """How a frame showed the dish. With a `flaw` it gave no evidence."""

    frame: int
    flaw: Flaw | None
    cell: str | None = None
    rim: Rim | None = None
    pose: Pose | None = None
    disturbed: bool = False


class DishTrack:
    """`late` means that its cell was seen empty first, so the dish's time starts with itself."""

    def __init__(self, name: str, frame: int, late: bool, detected: DishDetections) -> None:
        self.name, self.first_frame, self.late = name, frame, late
        self.frames: list[DishFrame] = []
        self.reload(detected)

    def reload(self, detected: DishDetections) -> None:
        """Start the seeds afresh, for a dish that was still being arranged."""
        self.frames = [dish_frame._replace(flaw=Flaw.LOADING) for dish_frame in self.frames]
        self.seed_tracker = SeedTracker()
        self.cell, self.rim = detected.cell, detected.rim
        self.pose = self._first_pose = Pose(1 / detected.zoom, detected.centre)
        self._seed_px = seed_size_px(detected)
        self._small_votes = self._covered_frames = 0
        self._baseline = QualityBaseline()

    @property
    def signature(self) -> DishSignature:
        return DishSignature(self.seed_tracker, self.pose, self.rim.radius_px, self._seed_px)

    @property
    def too_small(self) -> bool:
        return self._small_votes > 0

    @property
    def seed_reach_px(self) -> float:
        """How far from a seed's first place, in the frame, a point still means that seed."""
        return self.signature.within_px * abs(self._first_pose.rotation_scale)

    def first_place(self, seed: SeedTrack) -> complex:
        """Where the seed lay in the dish's first frame, even if it was only found later."""
        return complex(self._first_pose.rotation_scale * seed.first_place + self._first_pose.shift)

    def stands_at(self, detected: DishDetections) -> bool:
        away_px = abs(detected.centre - complex(self.rim.x, self.rim.y))
        return away_px < 0.6 * self.rim.radius_px

    def follow(
        self, frame: int, elapsed_s: float, detected: DishDetections, match: PatternMatch | None
    ) -> None:
        """`match` is None for the first look."""
        match = match or PatternMatch(self.pose, self.signature.within_px, np.empty(0, int))
        flaw = self.flaw_in(detected) or (Flaw.OBSCURED if self._is_covered(match) else None)
        self._baseline.add(detected.quality, flaw, elapsed_s)
        # While outer rows are empty, a cell's name may change under a dish that has not moved.
        self.cell = self.cell if self.stands_at(detected) else detected.cell
        self.rim, self.pose = detected.rim, match.pose
        self.frames.append(
            DishFrame(frame, flaw, detected.cell, self.rim, match.pose, match.disturbed)
        )
        if flaw:
            return
        self._seed_px += (seed_size_px(detected) - self._seed_px) / 4
        if not self.seed_tracker.settled:
            self._small_votes += 1 if detected.too_small else -1
        self.seed_tracker.update(frame, elapsed_s, detected, match.pose, match.within_px)

    def miss(self, frame: int, flaw: Flaw, detected: DishDetections | None = None) -> None:
        place = (detected.cell, detected.rim) if detected else ()
        self.frames.append(DishFrame(frame, flaw, *place))

    def flaw_in(self, detected: DishDetections) -> Flaw | None:
        return self._baseline.flaw_in(detected.quality)

    def _is_covered(self, match: PatternMatch) -> bool:
        """Many ungerminated seeds are suddenly missing. If that lasts, they are gone."""
        paired = zip(self.seed_tracker.in_pattern, match.pairs.tolist(), strict=True)
        good_frames = self.seed_tracker.good_frames
        seen = [
            index >= 0 for seed, index in paired if seed.seen == good_frames and seed.last_logit < 0
        ]
        covered = self.seed_tracker.established and len(seen) >= 4 and sum(seen) < 0.6 * len(seen)
        self._covered_frames = self._covered_frames + 1 if covered else 0
        return 0 < self._covered_frames <= _MAX_COVERED_FRAMES
