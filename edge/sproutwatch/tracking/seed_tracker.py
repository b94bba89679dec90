"""Which detections in a dish are its seeds. Lengths are in pixels at the model's scale."""

from statistics import median

import numpy as np

from sproutwatch.tracking.registration import Pose, pair_up
from sproutwatch.tracking.seed_track import SeedDetection, SeedTrack, seed_detections
from sproutwatch.util.times import HOUR_S
from sproutwatch.vision.detections import box_areas
from sproutwatch.vision.frame import DishDetections
from sproutwatch.vision.quality import Quality, has_cleared

# Limits in frames are amounts of evidence, since the detector errs by the picture.
# No glint stays put for this many.
ESTABLISHED_FRAMES = 3
# Twice in one place is enough for what is expected: a seed still being sown, or one that rolled.
_REPEATED_FRAMES = 2
# Something found this often since the dish settled is worth a flag.
_LASTING_FRAMES = 4
# What is not a seed yet is forgotten after this many misses running.
_FORGET_FRAMES = 3
# A seed is found in more than this share of the pictures since it first was.
_STEADY_SHARE = 0.7

# People sow, water and rearrange a bench of dishes for up to this long.
ARRANGING_H = 3.5
# By either of these the first glitter has gone, and a majority of the pictures can be trusted.
_SETTLING_FRAMES, _SETTLING_H = 7, 6
# Seeds that are still being added put that off, by at most this factor.
_SETTLING_GRACE = 2
# A seed unseen for this long, and for `_FORGET_FRAMES`, has been picked out or overgrown.
_GONE_H = 6

# A quarter of a dish: as far as watering or a growing root rolls a seed.
_ROLL_PX = 150
# The detector's odds of 7 to 1, which no bare seed keeps up.
_SPROUTED_LOGIT = 2
# A box that takes in a second seed grows by more than this factor in area.
_SHARED_GROWTH = 1.2
# How far outside a box a seed's centre may lie, and still be covered by it.
_COVER_PX = 2
# Seeds of one lot differ from their median by less than this factor in length.
_LENGTH_FACTOR = 1.6
# The detector's score for a seed is within this of its score for the dish's other seeds.
SCORE_SLACK = 0.15


class SeedTracker:
    """The `seeds` of one dish, and `tentative` tracks of whatever else the detector finds in it.

    The seeds are fixed once the dish has settled. After that, the only ones to join them are those
    that come to light when glare, a cover or fog clears.
    """

    def __init__(self) -> None:
        self.seeds: list[SeedTrack] = []
        self.tentative: list[SeedTrack] = []
        self.good_frames = 0
        self.settled = False
        # The seeds that are still to be seen, by which the dish is recognised, and their places.
        self.in_pattern: list[SeedTrack] = []
        self.pattern = np.empty(0, complex)
        self._first_s = self.last_s = 0.0
        # The pictures in which the seeds were counted, and the good frame that was clearer.
        self._counted_in: Quality | None = None
        self._cleared_frame = 0

    @property
    def established(self) -> bool:
        """Seen for long enough that other seeds in its place are another sowing."""
        return self.good_frames >= ESTABLISHED_FRAMES or self._age_h > ARRANGING_H

    @property
    def lasting_tentative(self) -> list[SeedTrack]:
        """Too steady to be reflections: perhaps seeds added late, perhaps mould or a shed coat."""
        return self._tentative_seen(_LASTING_FRAMES)

    def is_clearer(self, quality: Quality) -> bool:
        """Whether this picture could show seeds that were hidden when they were counted."""
        return self._counted_in is not None and has_cleared(self._counted_in, quality)

    def may_uncover(self, quality: Quality) -> bool:
        """Whether new things in this picture may be seeds that are coming to light."""
        since_cleared = self.good_frames - self._cleared_frame
        lately = self._cleared_frame > 0 and since_cleared < ESTABLISHED_FRAMES
        return lately or self.is_clearer(quality)

    def update(
        self,
        frame: int,
        elapsed_s: float,
        detected: DishDetections,
        pose: Pose,
        within_px: float,
        clarity: float,
    ) -> None:
        self.good_frames += 1
        self.last_s = elapsed_s
        if self.good_frames == 1:
            self._first_s = elapsed_s
        self._note_view(detected.quality)

        found = seed_detections(frame, detected, pose, clarity)
        pairs = pair_up(_places(self.seeds), _places(found), within_px)
        shared = self._shared_boxes(pairs, detected, pose)
        for seed, index in zip(self.seeds, pairs.tolist(), strict=True):
            if index >= 0 and index not in shared:
                seed.observe(found[index], self.good_frames, elapsed_s)
        taken = set(pairs.tolist()) | shared
        self._follow_tentative([one for i, one in enumerate(found) if i not in taken], within_px)

        self._find_rolled()
        if self.settled:
            self._admit_uncovered()
            self._drop_passing()
        else:
            self._settle()
        self.in_pattern = [seed for seed in self.seeds if not self._is_gone(seed)] or self.seeds
        self.pattern = _places(self.in_pattern)

    @property
    def _age_h(self) -> float:
        return (self.last_s - self._first_s) / HOUR_S

    def _tentative_seen(self, min_frames: int) -> list[SeedTrack]:
        """Those in the latest picture, and in at least `min_frames` in all."""
        in_view = [track for track in self.tentative if track.seen == self.good_frames]
        return [track for track in in_view if len(track) >= min_frames]

    def _is_gone(self, seed: SeedTrack) -> bool:
        unseen_h = (self.last_s - seed.seen_s) / HOUR_S
        return unseen_h >= _GONE_H and self.good_frames - seed.seen > _FORGET_FRAMES

    def _note_view(self, quality: Quality) -> None:
        if self.is_clearer(quality):
            self._counted_in, self._cleared_frame = quality, self.good_frames
        elif self._counted_in is None or (
            not self.settled and has_cleared(quality, self._counted_in)
        ):
            self._counted_in = quality

    def _shared_boxes(self, pairs: np.ndarray, detected: DishDetections, pose: Pose) -> set[int]:
        """The detections that cover two known seeds, and so say nothing of either."""
        missing = pairs < 0
        if not missing.any():
            return set()
        offsets = pose.to_frame(_places(self.seeds))[missing, None] - detected.places
        half_w, half_h = detected.body_wh.T / 2 + _COVER_PX * pose.scale
        inside = (np.abs(offsets.real) < half_w) & (np.abs(offsets.imag) < half_h)
        missing_covered = inside.sum(axis=0)
        shared = set(np.flatnonzero(missing_covered >= 2).tolist()) - set(pairs.tolist())
        areas = box_areas(detected.seeds.body_xyxy)
        for seed, index in zip(self.seeds, pairs.tolist(), strict=True):
            # A box that has not grown holds its own seed alone, whose neighbour was picked out.
            has_grown = index >= 0 and areas[index] > _SHARED_GROWTH * seed.last_body_area
            if has_grown and missing_covered[index]:
                shared.add(index)
        return shared

    def _follow_tentative(self, found: list[SeedDetection], within_px: float) -> None:
        self.tentative = [
            track for track in self.tentative if self.good_frames - track.seen <= _FORGET_FRAMES
        ]
        pairs = pair_up(_places(self.tentative), _places(found), within_px).tolist()
        known = dict(zip(pairs, self.tentative, strict=True))
        for index, one in enumerate(found):
            if index not in known:
                known[index] = SeedTrack(one.place, self.good_frames)
                self.tentative.append(known[index])
            known[index].observe(one, self.good_frames, self.last_s)

    def _settle(self) -> None:
        """Choose the seeds afresh, and decide whether that choice is final."""
        tracks = sorted(self.seeds + self.tentative, key=lambda track: track.born)
        chosen = [track for track in tracks if self._belongs(track)]
        self.seeds, self.tentative = chosen, [track for track in tracks if track not in chosen]
        arriving = any(map(self._looks_like_the_seeds, self._tentative_seen(_REPEATED_FRAMES)))
        grace = _SETTLING_GRACE if arriving else 1
        self.settled = self.good_frames >= grace * _SETTLING_FRAMES or (
            self.good_frames >= grace * ESTABLISHED_FRAMES and self._age_h >= grace * _SETTLING_H
        )

    def _belongs(self, track: SeedTrack) -> bool:
        """Whether a track is a seed, while the dish is settling."""
        if track.born == 1 and self.good_frames < ESTABLISHED_FRAMES:
            return True
        # Droplets form within hours, so what comes after the first picture must look the part.
        if track.born > 1 and track not in self.seeds and not self._looks_like_the_seeds(track):
            return False
        if len(track) >= ESTABLISHED_FRAMES and track.seen == self.good_frames:
            return self._is_steady(track)
        return len(track) > self.good_frames / 2

    def _is_steady(self, track: SeedTrack) -> bool:
        return len(track) > _STEADY_SHARE * (self.good_frames - track.born + 1)

    def _looks_like_the_seeds(self, track: SeedTrack) -> bool:
        """In size, and in how sure the detector is of it. One or two seeds set no standard."""
        if len(self.seeds) < ESTABLISHED_FRAMES:
            return True
        length_px = median(seed.length_px for seed in self.seeds)
        score = median(seed.score for seed in self.seeds)
        alike = 1 / _LENGTH_FACTOR < track.length_px / length_px < _LENGTH_FACTOR
        return alike and track.score > score - SCORE_SLACK

    def _admit_uncovered(self) -> None:
        """What showed in the first picture or when the view cleared, and stays, was only hidden."""
        for track in self._tentative_seen(_REPEATED_FRAMES):
            # The picture that clears may still hide a seed at the glare's edge.
            uncovered = track.born <= self._cleared_frame + 1
            if uncovered and self._is_steady(track) and self._looks_like_the_seeds(track):
                self.tentative.remove(track)
                self.seeds.append(track)

    def _drop_passing(self) -> None:
        """What never looked like the seeds, and soon went ungerminated, was a drop or a glint."""
        soon_s = self._first_s + _SETTLING_GRACE * _SETTLING_H * HOUR_S
        gone = [seed for seed in self.seeds if seed.seen_s <= soon_s and self._is_gone(seed)]
        for seed in gone:
            if seed.last_logit < 0 and not self._looks_like_the_seeds(seed):
                self.seeds.remove(seed)

    def _find_rolled(self) -> None:
        """A seed that vanishes as something like it appears nearby has rolled there."""
        missing = [seed for seed in self.seeds if seed.seen < self.good_frames]
        if not missing:
            return
        arrived = list(filter(self._looks_like_the_seeds, self._tentative_seen(_REPEATED_FRAMES)))
        pairs = pair_up(_places(missing), _places(arrived), _ROLL_PX).tolist()
        for seed, index in zip(missing, pairs, strict=True):
            if index < 0 or arrived[index].born <= seed.seen or self._is_gone(seed):
                continue
            if seed.last_logit > _SPROUTED_LOGIT > arrived[index].last_logit:
                continue  # a seedling that was picked out has not become a bare seed
            seed.absorb(arrived[index])
            self.tentative.remove(arrived[index])


def _places(things: list[SeedTrack] | list[SeedDetection]) -> np.ndarray:
    return np.array([thing.place for thing in things], complex)
