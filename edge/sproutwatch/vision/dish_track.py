"""One dish through time, with a verdict on each look at it."""

from typing import NamedTuple

import numpy as np

from sproutwatch.vision.alignment import Pose
from sproutwatch.vision.outlines import Outline
from sproutwatch.vision.recognition import Fit, Known, seed_size_px
from sproutwatch.vision.roster import Roster
from sproutwatch.vision.seed_track import SeedTrack
from sproutwatch.vision.sightings import Sighting
from sproutwatch.vision.usual import UsualLook

_MOST_COVERED_LOOKS = 2


class Visit(NamedTuple):
    """How a frame showed the dish. With a `flaw` it gave no evidence."""

    frame: int
    flaw: str | None
    cell: str | None = None
    outline: Outline | None = None
    pose: Pose | None = None
    disturbed: bool = False


class DishTrack:
    """`late` means that its cell was seen empty first, so the dish's time starts with itself."""

    def __init__(self, name: str, frame: int, late: bool, sighting: Sighting) -> None:
        self.name, self.first_frame, self.late = name, frame, late
        self.visits: list[Visit] = []
        self.reload(sighting)

    def reload(self, sighting: Sighting) -> None:
        """Start the seeds afresh, for a dish that was still being arranged."""
        self.visits = [visit._replace(flaw="loading") for visit in self.visits]
        self.roster = Roster()
        self.cell, self.outline = sighting.cell, sighting.outline
        self.pose = self._first_pose = Pose(1 / sighting.zoom, sighting.centre)
        self._seed_px = seed_size_px(sighting)
        self._small_votes = self._covered_looks = 0
        self._usual = UsualLook()

    @property
    def known(self) -> Known:
        return Known(self.roster, self.pose, self.outline.radius_px, self._seed_px)

    @property
    def too_small(self) -> bool:
        return self._small_votes > 0

    @property
    def seed_reach_px(self) -> float:
        """How far from a seed's first place, in the frame, a point still means that seed."""
        return self.known.within_px * abs(self._first_pose.turn)

    def first_place(self, seed: SeedTrack) -> complex:
        """Where the seed lay in the dish's first frame, even if it was only found later."""
        return complex(self._first_pose.turn * seed.first_place + self._first_pose.shift)

    def stands_at(self, sighting: Sighting) -> bool:
        away_px = abs(sighting.centre - complex(self.outline.x, self.outline.y))
        return away_px < 0.6 * self.outline.radius_px

    def follow(self, frame: int, elapsed_s: float, sighting: Sighting, fit: Fit | None) -> None:
        """`fit` is None for the first look."""
        fit = fit or Fit(self.pose, self.known.within_px, np.empty(0, int))
        flaw = self.flaw_in(sighting) or ("obscured" if self._is_covered(fit) else None)
        self._usual.add(sighting.quality, flaw, elapsed_s)
        # While outer rows are empty, a cell's name may change under a dish that has not moved.
        self.cell = self.cell if self.stands_at(sighting) else sighting.cell
        self.outline, self.pose = sighting.outline, fit.pose
        self.visits.append(Visit(frame, flaw, sighting.cell, self.outline, fit.pose, fit.disturbed))
        if flaw:
            return
        self._seed_px += (seed_size_px(sighting) - self._seed_px) / 4
        if not self.roster.settled:
            self._small_votes += 1 if sighting.too_small else -1
        self.roster.update(frame, elapsed_s, sighting, fit.pose, fit.within_px)

    def miss(self, frame: int, flaw: str, sighting: Sighting | None = None) -> None:
        place = (sighting.cell, sighting.outline) if sighting else ()
        self.visits.append(Visit(frame, flaw, *place))

    def flaw_in(self, sighting: Sighting) -> str | None:
        return self._usual.flaw_in(sighting.quality)

    def _is_covered(self, fit: Fit) -> bool:
        """Many ungerminated seeds are suddenly missing. If that lasts, they are gone."""
        paired = zip(self.roster.in_pattern, fit.pairs.tolist(), strict=True)
        looks = self.roster.looks
        seen = [at >= 0 for seed, at in paired if seed.seen == looks and seed.last_logit < 0]
        covered = self.roster.still and len(seen) >= 4 and sum(seen) < 0.6 * len(seen)
        self._covered_looks = self._covered_looks + 1 if covered else 0
        return 0 < self._covered_looks <= _MOST_COVERED_LOOKS
