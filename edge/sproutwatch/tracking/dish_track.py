"""One dish through time, with a verdict on each picture of it."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from sproutwatch.flags import DishFlag, Flaw
from sproutwatch.tracking.quality_baseline import QualityBaseline
from sproutwatch.tracking.registration import Pose
from sproutwatch.tracking.reidentification import DishSignature, PatternMatch, seed_size_px
from sproutwatch.tracking.seed_track import SeedTrack
from sproutwatch.tracking.seed_tracker import SeedTracker
from sproutwatch.vision.frame import DishDetections
from sproutwatch.vision.quality import Clarity
from sproutwatch.vision.rims import Rim

# A dish has not left its place while its centre is within this share of its radius.
_STANDING_SHARE = 0.6
# The seeds' size follows their swelling by this share of the way in each picture.
_SWELLING_SHARE = 0.25
# Something covers a dish if under this share of its ungerminated seeds is suddenly found. Fewer
# seeds than this may simply have been missed.
_COVERED_SHARE, _MIN_COVERED_SEEDS = 0.6, 4
# A hand is in one picture or two. Seeds that are missing for longer have gone.
_MAX_COVERED_FRAMES = 2
# Doubt about this share of the pictures, or about the latest, is doubt about the results.
_DOUBTED_SHARE = 0.1


class DishFrame(NamedTuple):
    """How a frame showed the dish. With a `flaw` it gave no evidence."""

    frame: int
    flaw: Flaw | None
    cell: str | None = None
    rim: Rim | None = None
    pose: Pose | None = None
    disturbed: bool = False
    clarity: Clarity = Clarity()


class DishTrack:
    """One dish and its seeds, from the first frame that showed it.

    `late` means that its cell was seen empty first, so the dish's time starts with itself.
    """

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
        self._seed_px = seed_size_px(detected, self.pose)
        self._small_votes = self._covered_frames = 0
        self._baseline = QualityBaseline()

    @property
    def signature(self) -> DishSignature:
        return DishSignature(self.seed_tracker, self.pose, self.rim.radius_px, self._seed_px)

    @property
    def too_small(self) -> bool:
        return self._small_votes > 0

    @property
    def doubts(self) -> list[DishFlag]:
        """What made enough of the dish's pictures poor to bear on its results."""
        by_frame = [one.clarity.doubts for one in self.frames if not one.flaw]
        counts = Counter(doubt for doubts in by_frame for doubt in doubts)
        often = _DOUBTED_SHARE * len(by_frame)
        return [doubt for doubt, count in counts.items() if count > often or doubt in by_frame[-1]]

    @property
    def seed_reach_px(self) -> float:
        """How far from a seed's first place, in the frame, a point still means that seed."""
        return self.signature.within_px * abs(self._first_pose.rotation_scale)

    def first_place(self, seed: SeedTrack) -> complex:
        """Where the seed lay in the dish's first frame, even if it was only found later."""
        return complex(self._first_pose.rotation_scale * seed.first_place + self._first_pose.shift)

    def stands_at(self, detected: DishDetections) -> bool:
        away_px = abs(detected.centre - complex(self.rim.x, self.rim.y))
        return away_px < _STANDING_SHARE * self.rim.radius_px

    def follow(
        self, frame: int, elapsed_s: float, detected: DishDetections, match: PatternMatch | None
    ) -> None:
        """Take in a picture of this dish. `match` is None for the first."""
        match = match or PatternMatch(self.pose, self.signature.within_px, np.empty(0, int))
        flaw = self._flaw_given(detected, match)
        clarity = self._baseline.clarity_of(detected.quality)
        self._baseline.add(detected.quality, flaw, elapsed_s)
        # While outer rows are empty, a cell's name may change under a dish that has not moved.
        self.cell = self.cell if self.stands_at(detected) else detected.cell
        self.rim, self.pose = detected.rim, match.pose
        self.frames.append(
            DishFrame(frame, flaw, detected.cell, self.rim, self.pose, match.disturbed, clarity)
        )
        if flaw:
            return
        seed_px = seed_size_px(detected, self.pose, match.pairs)
        self._seed_px += _SWELLING_SHARE * (seed_px - self._seed_px)
        if not self.seed_tracker.settled:
            self._small_votes += 1 if detected.too_small else -1
        self.seed_tracker.update(
            frame, elapsed_s, detected, self.pose, match.within_px, clarity.overall
        )

    def begin_with(self, hidden: list[DishFrame]) -> None:
        """Put first the frames that showed the dish while glare hid its seeds."""
        self.frames = hidden + self.frames
        self.first_frame = self.frames[0].frame

    def miss(self, frame: int, flaw: Flaw, detected: DishDetections | None = None) -> None:
        place = (detected.cell, detected.rim) if detected else ()
        self.frames.append(DishFrame(frame, flaw, *place))

    def flaw_in(self, detected: DishDetections) -> Flaw | None:
        return self._baseline.flaw_in(detected.quality)

    def _flaw_given(self, detected: DishDetections, match: PatternMatch) -> Flaw | None:
        tracker = self.seed_tracker
        # Of the seeds in the last good picture, and whether each is in this one.
        expected = [
            (seed, index >= 0)
            for seed, index in zip(tracker.in_pattern, match.pairs.tolist(), strict=True)
            if seed.seen == tracker.good_frames
        ]
        flaw = self.flaw_in(detected)
        if flaw == Flaw.OBSCURED and all(is_found for _, is_found in expected):
            flaw = None  # a patch that hides no seed, as where paper dries
        # Seedlings may have been picked out, so only the others tell of a cover.
        found = [is_found for seed, is_found in expected if seed.last_logit < 0]
        return flaw or (Flaw.OBSCURED if self._is_covered(found) else None)

    def _is_covered(self, found: list[bool]) -> bool:
        """Many seeds are suddenly not `found`. If that lasts, they are gone."""
        covered = (
            self.seed_tracker.established
            and len(found) >= _MIN_COVERED_SEEDS
            and sum(found) < _COVERED_SHARE * len(found)
        )
        self._covered_frames = self._covered_frames + 1 if covered else 0
        return 0 < self._covered_frames <= _MAX_COVERED_FRAMES
