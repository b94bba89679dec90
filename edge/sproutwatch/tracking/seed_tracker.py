"""Which detections in a dish are its seeds."""

import numpy as np

from sproutwatch.tracking.registration import Pose, pair_up
from sproutwatch.tracking.seed_track import SeedTrack, observation_rows
from sproutwatch.vision.detections import box_areas
from sproutwatch.vision.frame import DishDetections

ESTABLISHED_FRAMES = 3
ARRANGING_S = 3.5 * 3600
_SETTLING_FRAMES = 7
_SETTLING_S = 6 * 3600
_FORGET_FRAMES = 3
_PATTERN_FRAMES = 12
_ROLL_PX = 150
_SHARED_GROWTH = 1.2


class SeedTracker:
    """The seeds are fixed once the dish has settled. Any other detection is an extra.

    It has settled after seven good looks, or after three if they span six hours.
    """

    def __init__(self) -> None:
        self.seeds: list[SeedTrack] = []
        self.tentative: list[SeedTrack] = []
        self.good_frames = 0
        self.settled = False
        self.pattern = np.empty(0, complex)
        self.in_pattern: list[SeedTrack] = []
        self._first_s = self.last_s = 0.0

    @property
    def established(self) -> bool:
        """Seen for long enough that other seeds in its place are another sowing."""
        return self.good_frames >= ESTABLISHED_FRAMES or self.last_s - self._first_s > ARRANGING_S

    @property
    def lasting_tentative(self) -> list[SeedTrack]:
        """Too steady to be reflections: perhaps seeds added late, perhaps mould or a shed coat."""
        return [
            track for track in self.tentative if len(track) >= 4 and track.seen == self.good_frames
        ]

    def update(
        self, frame: int, elapsed_s: float, detected: DishDetections, pose: Pose, within_px: float
    ) -> None:
        self.good_frames += 1
        self._first_s, self.last_s = (
            elapsed_s if self.good_frames == 1 else self._first_s,
            elapsed_s,
        )
        places, rows = pose.to_dish(detected.places), observation_rows(frame, detected)
        pairs = pair_up(_places(self.seeds), places, within_px)
        shared = self._shared_boxes(pairs, detected, pose)
        for seed, index in zip(self.seeds, pairs.tolist(), strict=True):
            if index >= 0 and index not in shared:
                seed.observe(rows[index], places[index], self.good_frames)
        left = sorted(set(range(len(rows))) - set(pairs.tolist()) - shared)
        self._follow_tentative(places[left], [rows[index] for index in left], within_px)
        if not self.settled:
            self._settle(elapsed_s - self._first_s)
        elif self.tentative:
            self._find_rolled()
        self.in_pattern = [
            seed for seed in self.seeds if self.good_frames - seed.seen < _PATTERN_FRAMES
        ]
        self.in_pattern = self.in_pattern or self.seeds
        self.pattern = _places(self.in_pattern)

    def _shared_boxes(self, pairs: np.ndarray, detected: DishDetections, pose: Pose) -> set[int]:
        """The detections that cover two known seeds, and so say nothing of either."""
        if not (pairs < 0).any():
            return set()
        offsets = pose.to_frame(_places(self.seeds))[:, None] - detected.places
        half_w, half_h = detected.body_wh.T / 2 + 2 * abs(pose.rotation_scale)
        inside = (np.abs(offsets.real) < half_w) & (np.abs(offsets.imag) < half_h)
        covering = inside[pairs < 0].any(axis=0)
        shared = set(np.flatnonzero(inside[pairs < 0].sum(axis=0) >= 2).tolist()) - set(
            pairs.tolist()
        )
        areas = box_areas(detected.seeds.body_xyxy)
        for seed, index in zip(self.seeds, pairs.tolist(), strict=True):
            # A box that has not grown holds its own seed alone, whose neighbour was picked out.
            if (
                index >= 0
                and covering[index]
                and areas[index] > _SHARED_GROWTH * seed.last_body_area
            ):
                shared.add(index)
        return shared

    def _follow_tentative(
        self, places: np.ndarray, rows: list[list[float]], within_px: float
    ) -> None:
        self.tentative = [
            track for track in self.tentative if self.good_frames - track.seen <= _FORGET_FRAMES
        ]
        pairs = pair_up(_places(self.tentative), places, within_px).tolist()
        known = dict(zip(pairs, self.tentative, strict=True))
        for index, place in enumerate(places.tolist()):
            if index not in known:
                known[index] = SeedTrack(place, self.good_frames)
                self.tentative.append(known[index])
            known[index].observe(rows[index], place, self.good_frames)

    def _settle(self, age_s: float) -> None:
        self._find_rolled()
        tracks = sorted(self.seeds + self.tentative, key=lambda track: track.born)
        self.seeds = [track for track in tracks if self._is_steady(track)]
        self.tentative = [track for track in tracks if not self._is_steady(track)]
        established = self.good_frames >= ESTABLISHED_FRAMES and age_s >= _SETTLING_S
        # Seeds that are still being added hold the roster open a little longer.
        arriving = any(
            track.seen == self.good_frames and len(track) >= 2 for track in self.tentative
        )
        due = established or self.good_frames >= _SETTLING_FRAMES
        self.settled = due and (not arriving or self.good_frames >= 2 * _SETTLING_FRAMES)

    def _is_steady(self, track: SeedTrack) -> bool:
        if len(track) >= ESTABLISHED_FRAMES and track.seen == self.good_frames:
            return len(track) > 0.7 * (self.good_frames - track.born + 1)
        return len(track) > self.good_frames / 2 or (track.born == 1 and self.good_frames <= 2)

    def _find_rolled(self) -> None:
        """A seed that vanishes as a steady detection appears nearby has rolled there."""
        missing = [seed for seed in self.seeds if seed.seen < self.good_frames]
        steady = [
            track for track in self.tentative if len(track) >= 2 and track.seen == self.good_frames
        ]
        pairs = pair_up(_places(missing), _places(steady), _ROLL_PX).tolist()
        for seed, index in zip(missing, pairs, strict=True):
            if index < 0 or seed.last_logit > 2 > steady[index].last_logit:
                continue  # a seedling that was picked out has not become a bare seed
            if 0 < steady[index].born - seed.seen <= _PATTERN_FRAMES:
                seed.absorb(steady[index])
                self.tentative.remove(steady[index])


def _places(tracks: list[SeedTrack]) -> np.ndarray:
    return np.array([track.place for track in tracks], complex)
