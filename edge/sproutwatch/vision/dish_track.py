"""One dish through time: recognising it by its seeds, and judging each look at it."""

import math
from collections import deque
from dataclasses import astuple
from statistics import median
from typing import NamedTuple

import numpy as np

from sproutwatch.vision.alignment import Pose, closeness, pair_up, search_pose
from sproutwatch.vision.outlines import Outline
from sproutwatch.vision.quality import Quality, changed_flaw
from sproutwatch.vision.roster import STILL_LOOKS, Roster
from sproutwatch.vision.seed_track import SeedTrack
from sproutwatch.vision.sightings import Sighting

_SAME_PATTERN = 0.7
_SEARCHED_WITHIN_PX = 12
_FLOOR_RADIUS_PX = 250
_USUAL_LOOKS = 48


class Visit(NamedTuple):
    """How a frame showed the dish. With a `flaw` it gave no evidence."""

    frame: int
    flaw: str | None
    cell: str | None = None
    outline: Outline | None = None
    pose: Pose | None = None
    disturbed: bool = False


class Fit(NamedTuple):
    pose: Pose
    within_px: float
    matched: int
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
        self.seed_px = _seed_px(sighting)
        self._small_votes = 0
        self._qualities: deque[tuple[float, ...]] = deque(maxlen=_USUAL_LOOKS)
        self._matched: deque[int] = deque(maxlen=5)

    @property
    def still(self) -> bool:
        return self.roster.looks >= STILL_LOOKS

    @property
    def too_small(self) -> bool:
        return self._small_votes > 0

    @property
    def first_fit(self) -> Fit:
        return Fit(self.pose, self._within_px, 0)

    @property
    def _within_px(self) -> float:
        return min(max(0.4 * self.seed_px, 10), 24)

    @property
    def seed_reach_px(self) -> float:
        """How far from a seed's first place, in the frame, a point still means that seed."""
        return self._within_px * abs(self._first_pose.turn)

    def first_place(self, seed: SeedTrack) -> complex:
        """Where the seed lay in the dish's first frame, even if it was only found later."""
        return complex(self._first_pose.turn * seed.first_place + self._first_pose.shift)

    def stands_at(self, sighting: Sighting) -> bool:
        away_px = abs(sighting.centre - complex(self.outline.x, self.outline.y))
        return away_px < 0.6 * self.outline.radius_px

    def recognise(self, sighting: Sighting, in_place: bool) -> Fit | None:
        """How this dish's seeds lie in the sighting, or None if these are not its seeds."""
        pattern, places = self.roster.pattern, sighting.places
        if not len(pattern) or not len(places):
            return None
        unmoved = self._fit(sighting, self.pose, self._within_px) if in_place else None
        if unmoved and closeness(pattern, places, self.pose) >= 0.75 * len(pattern):
            return unmoved
        pose = search_pose(pattern, places, self._start_pose(sighting))
        if unmoved and closeness(pattern, places, pose) < closeness(pattern, places, self.pose) + 1:
            return unmoved
        if turned := self._fit(sighting, pose, _SEARCHED_WITHIN_PX):
            moved_px = np.abs(pose.to_frame(pattern) - self.pose.to_frame(pattern)).mean()
            disturbed = bool(moved_px > 8 * abs(pose.turn))
            return Fit(pose, self._within_px, turned.matched, disturbed)
        return unmoved or (self._shaken(sighting) if in_place else None)

    def follow(self, frame: int, elapsed_s: float, sighting: Sighting, fit: Fit) -> None:
        flaw = self.flaw_in(sighting)
        if not flaw and self.still and fit.matched < 0.6 * median(self._matched):
            flaw = "obscured"
        # Flawed looks count toward what is usual, so that a lasting change is accepted in the end.
        self._qualities.append(astuple(sighting.quality))
        self._matched.append(fit.matched or len(sighting.seeds))
        self.cell, self.outline = sighting.cell, sighting.outline
        self.visits.append(Visit(frame, flaw, self.cell, self.outline, fit.pose, fit.disturbed))
        if flaw:
            return
        self.pose = fit.pose
        self.seed_px += (_seed_px(sighting) - self.seed_px) / 4
        if not self.roster.settled:
            self._small_votes += 1 if sighting.too_small else -1
        self.roster.update(frame, elapsed_s, sighting, fit.pose, fit.within_px)

    def miss(self, frame: int, flaw: str, sighting: Sighting | None = None) -> None:
        place = (sighting.cell, sighting.outline) if sighting else ()
        self.visits.append(Visit(frame, flaw, *place))

    def flaw_in(self, sighting: Sighting) -> str | None:
        if len(self._qualities) < STILL_LOOKS:
            return None
        usual = Quality(*(median(column) for column in zip(*self._qualities, strict=True)))
        return changed_flaw(sighting.quality, usual)

    def _start_pose(self, sighting: Sighting) -> Pose:
        # Which of a rim's rings is found varies a little; only a large change is the camera's.
        growth = sighting.outline.radius_px / self.outline.radius_px
        scale = 1 if 0.85 < growth < 1.18 else growth
        return Pose(self.pose.turn * scale, sighting.centre)

    def _fit(
        self, sighting: Sighting, pose: Pose, within_px: float, share: float = _SAME_PATTERN
    ) -> Fit | None:
        known, found = len(self.roster.pattern), len(sighting.places)
        pairs = pair_up(self.roster.pattern, pose.to_dish(sighting.places), within_px)
        matched = int((pairs >= 0).sum())
        if matched < max(share * min(known, found), min(known - 1, 3), 1):
            return None
        return None if self._other_seeds(sighting, pairs) else Fit(pose, within_px, matched)

    def _shaken(self, sighting: Sighting) -> Fit | None:
        """Watering floats every seed a little way: nearly all must be closer than by chance."""
        if len(sighting.places) < 5:
            return None
        within_px = 0.55 * _FLOOR_RADIUS_PX / math.sqrt(len(sighting.places))
        fit = self._fit(sighting, self.pose, within_px, share=0.9)
        return fit and fit._replace(disturbed=True)

    def _other_seeds(self, sighting: Sighting, pairs: np.ndarray) -> bool:
        """Sown through a template, new seeds lie where the old ones did, but have no radicles."""
        if self.still and not 0.55 < _seed_px(sighting) / self.seed_px < 1.8:
            return True
        paired = zip(self.roster.in_pattern, pairs.tolist(), strict=True)
        now = [sighting.logits[at] for seed, at in paired if at >= 0 and seed.recent_logit > 3]
        return len(now) >= 3 and sum(logit < -1 for logit in now) >= 0.75 * len(now)


def _seed_px(sighting: Sighting) -> float:
    return median(sighting.body_wh.max(axis=1).tolist()) * sighting.zoom
