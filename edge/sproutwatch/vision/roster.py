"""Which detections in a dish are its seeds."""

import numpy as np

from sproutwatch.detections import box_areas
from sproutwatch.vision.alignment import Pose, pair_up
from sproutwatch.vision.seed_track import SeedTrack, observation_rows
from sproutwatch.vision.sightings import Sighting

STILL_LOOKS = 3
ARRANGING_S = 3.5 * 3600
_SETTLING_LOOKS = 7
_SETTLING_S = 6 * 3600
_FORGET_LOOKS = 3
_PATTERN_LOOKS = 12
_ROLL_PX = 150
_SHARED_GROWTH = 1.2


class Roster:
    """The seeds are fixed once the dish has settled. Any other detection is an extra.

    It has settled after seven good looks, or after three if they span six hours.
    """

    def __init__(self) -> None:
        self.seeds: list[SeedTrack] = []
        self.extras: list[SeedTrack] = []
        self.looks = 0
        self.settled = False
        self.pattern = np.empty(0, complex)
        self.in_pattern: list[SeedTrack] = []
        self._first_s = self.last_s = 0.0

    @property
    def still(self) -> bool:
        """Seen for long enough that other seeds in its place are another sowing."""
        return self.looks >= STILL_LOOKS or self.last_s - self._first_s > ARRANGING_S

    @property
    def lasting_extras(self) -> list[SeedTrack]:
        """Too steady to be reflections: perhaps seeds added late, perhaps mould or a shed coat."""
        return [extra for extra in self.extras if len(extra) >= 4 and extra.seen == self.looks]

    def update(
        self, frame: int, elapsed_s: float, sighting: Sighting, pose: Pose, within_px: float
    ) -> None:
        self.looks += 1
        self._first_s, self.last_s = elapsed_s if self.looks == 1 else self._first_s, elapsed_s
        places, rows = pose.to_dish(sighting.places), observation_rows(frame, sighting)
        pairs = pair_up(_places(self.seeds), places, within_px)
        shared = self._shared_boxes(pairs, sighting, pose)
        for seed, at in zip(self.seeds, pairs.tolist(), strict=True):
            if at >= 0 and at not in shared:
                seed.observe(rows[at], places[at], self.looks)
        left = sorted(set(range(len(rows))) - set(pairs.tolist()) - shared)
        self._follow_extras(places[left], [rows[at] for at in left], within_px)
        if not self.settled:
            self._settle(elapsed_s - self._first_s)
        elif self.extras:
            self._find_rolled()
        self.in_pattern = [seed for seed in self.seeds if self.looks - seed.seen < _PATTERN_LOOKS]
        self.in_pattern = self.in_pattern or self.seeds
        self.pattern = _places(self.in_pattern)

    def _shared_boxes(self, pairs: np.ndarray, sighting: Sighting, pose: Pose) -> set[int]:
        """The detections that cover two known seeds, and so say nothing of either."""
        if not (pairs < 0).any():
            return set()
        offsets = pose.to_frame(_places(self.seeds))[:, None] - sighting.places
        half_w, half_h = sighting.body_wh.T / 2 + 2 * abs(pose.turn)
        inside = (np.abs(offsets.real) < half_w) & (np.abs(offsets.imag) < half_h)
        covering = inside[pairs < 0].any(axis=0)
        shared = set(np.flatnonzero(inside[pairs < 0].sum(axis=0) >= 2).tolist()) - set(
            pairs.tolist()
        )
        areas = box_areas(sighting.seeds.body_xyxy)
        for seed, at in zip(self.seeds, pairs.tolist(), strict=True):
            # A box that has not grown holds its own seed alone, whose neighbour was picked out.
            if at >= 0 and covering[at] and areas[at] > _SHARED_GROWTH * seed.last_body_area:
                shared.add(at)
        return shared

    def _follow_extras(self, places: np.ndarray, rows: list[list[float]], within_px: float) -> None:
        self.extras = [extra for extra in self.extras if self.looks - extra.seen <= _FORGET_LOOKS]
        pairs = pair_up(_places(self.extras), places, within_px).tolist()
        known = dict(zip(pairs, self.extras, strict=True))
        for at, place in enumerate(places.tolist()):
            if at not in known:
                known[at] = SeedTrack(place, self.looks)
                self.extras.append(known[at])
            known[at].observe(rows[at], place, self.looks)

    def _settle(self, age_s: float) -> None:
        self._find_rolled()
        tracks = sorted(self.seeds + self.extras, key=lambda track: track.born)
        self.seeds = [track for track in tracks if self._is_steady(track)]
        self.extras = [track for track in tracks if not self._is_steady(track)]
        still = self.looks >= STILL_LOOKS and age_s >= _SETTLING_S
        # Seeds that are still being added hold the roster open a little longer.
        arriving = any(extra.seen == self.looks and len(extra) >= 2 for extra in self.extras)
        due = still or self.looks >= _SETTLING_LOOKS
        self.settled = due and (not arriving or self.looks >= 2 * _SETTLING_LOOKS)

    def _is_steady(self, track: SeedTrack) -> bool:
        if len(track) >= STILL_LOOKS and track.seen == self.looks:
            return len(track) > 0.7 * (self.looks - track.born + 1)
        return len(track) > self.looks / 2 or (track.born == 1 and self.looks <= 2)

    def _find_rolled(self) -> None:
        """A seed that vanishes as a steady detection appears nearby has rolled there."""
        missing = [seed for seed in self.seeds if seed.seen < self.looks]
        steady = [extra for extra in self.extras if len(extra) >= 2 and extra.seen == self.looks]
        pairs = pair_up(_places(missing), _places(steady), _ROLL_PX).tolist()
        for seed, at in zip(missing, pairs, strict=True):
            if at < 0 or seed.last_logit > 2 > steady[at].last_logit:
                continue  # a seedling that was picked out has not become a bare seed
            if 0 < steady[at].born - seed.seen <= _PATTERN_LOOKS:
                seed.absorb(steady[at])
                self.extras.remove(steady[at])


def _places(tracks: list[SeedTrack]) -> np.ndarray:
    return np.array([track.place for track in tracks], complex)
