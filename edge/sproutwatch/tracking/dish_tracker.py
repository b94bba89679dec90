"""Following every dish on the bench from frame to frame.

The result depends only on the detections and their order, so replaying them rebuilds it exactly.
"""

from itertools import takewhile
from statistics import median
from typing import NamedTuple

import numpy as np

from sproutwatch.flags import Flaw
from sproutwatch.tracking.dish_track import DishFrame, DishTrack
from sproutwatch.tracking.reidentification import PatternMatch
from sproutwatch.tracking.seed_tracker import ARRANGING_H, SCORE_SLACK
from sproutwatch.util.times import HOUR_S
from sproutwatch.vision.frame import DishDetections, FrameDetections
from sproutwatch.vision.quality import Quality, is_glaring, own_flaw, was_glare

# This many things in a waiting dish may be dirt. It has been sown when this many more appear.
MAX_SPECKS, _MIN_SOWN_SEEDS = 2, 5
# A dish is known in another cell by this many seeds, which must be this share of those found.
_MIN_MOVED_SEEDS, _MOVED_SHARE = 4, 0.7
# Fewer unknown things than this in a known dish's place are what a cover has left in view.
_MIN_RESOWN_SEEDS = 3
# Noise never makes the same pattern twice, so new seeds are believed in their second picture.
_RESOWN_FRAMES = 2


class _GlaringFrame(NamedTuple):
    """A picture of a dish that may have had seeds under glare. `late` is as for `DishTrack`."""

    dish_frame: DishFrame
    quality: Quality
    late: bool


class DishTracker:
    """Follows every dish on the bench.

    `resown_candidates` holds, by cell, seeds that took a known dish's place. They never join it.
    """

    def __init__(self) -> None:
        self.dishes: dict[str, DishTrack] = {}
        self.resown_candidates: dict[str, DishTrack] = {}
        self.seedless: set[str] = set()
        self._always_filled: set[str] | None = None
        self._max_dishes_seen = 0
        # By cell: the latest unbroken run of glaring pictures, and what may be a sowing on specks.
        self._glaring: dict[str, list[_GlaringFrame]] = {}
        self._sown_on_specks: dict[str, DishTrack] = {}
        # The frame in hand, and the dishes that it has not yet accounted for.
        self._frame, self._elapsed_s = 0, 0.0
        self._waiting: list[DishTrack] = []

    @property
    def resown(self) -> dict[str, int]:
        """The cells in which unknown seeds have stayed, and the first frame that showed them."""
        return {
            cell: candidate.first_frame
            for cell, candidate in self.resown_candidates.items()
            if _has_lasted(candidate)
        }

    def update(self, frame: int, elapsed_s: float, detections: FrameDetections) -> None:
        self._rename(detections)
        self._frame, self._elapsed_s, self._waiting = frame, elapsed_s, list(self.dishes.values())
        unknown = detections.dishes
        # A sure match in a dish's own cell comes first, since patterns may be alike. Then comes a
        # sure match in another cell, and only then one in its own cell that could be luck.
        for explain in (self._flawed, self._stayed, self._moved, self._stayed_perhaps, self._meet):
            unknown = [detected for detected in unknown if not explain(detected)]
        for dish in self._waiting:
            dish.miss(frame, Flaw.BAD_FRAME if detections.problem else Flaw.ABSENT)
        if not detections.problem:
            self._note_glare(detections)
            self._note_empty_cells(detections)

    def _rename(self, detections: FrameDetections) -> None:
        """With outer rows empty, names were a guess. A fuller grid than ever settles them."""
        if len(detections.dishes) <= self._max_dishes_seen:
            return
        self._max_dishes_seen = len(detections.dishes)
        cells = {
            name: next((s.cell for s in detections.dishes if dish.stands_at(s)), dish.cell)
            for name, dish in self.dishes.items()
        }
        unmoved = all(dish.cell == name for name, dish in self.dishes.items())
        if unmoved and len(set(cells.values())) == len(cells):
            self.dishes = {cells[name]: dish for name, dish in self.dishes.items()}
            for name, dish in self.dishes.items():
                dish.name = dish.cell = name
            if self._always_filled:
                self._always_filled = {cells.get(cell, cell) for cell in self._always_filled}

    def _note_glare(self, detections: FrameDetections) -> None:
        runs, self._glaring = self._glaring, {}
        for detected in detections.dishes:
            if is_glaring(detected.quality):
                dish_frame = DishFrame(self._frame, Flaw.WASHED_OUT, detected.cell, detected.rim)
                run = self._glaring[detected.cell] = runs.get(detected.cell, [])
                run.append(_GlaringFrame(dish_frame, detected.quality, self._is_late(detected)))

    def _is_late(self, detected: DishDetections) -> bool:
        """Whether an earlier frame showed its cell empty."""
        return self._always_filled is not None and detected.cell not in self._always_filled

    def _note_empty_cells(self, detections: FrameDetections) -> None:
        flaws = {s.cell: own_flaw(s.quality) for s in detections.dishes if not len(s.seeds)}
        # Bare white paper looks washed out, even where the light is right for the other dishes.
        lit_well = any(not own_flaw(detected.quality) for detected in detections.dishes)
        bare = (None, Flaw.WASHED_OUT) if lit_well else (None,)
        self.seedless = {cell for cell, flaw in flaws.items() if flaw in bare}
        filled = {detected.cell for detected in detections.dishes} - self.seedless
        self._always_filled = (
            filled if self._always_filled is None else self._always_filled & filled
        )
        self.resown_candidates = {
            cell: dish for cell, dish in self.resown_candidates.items() if cell in filled
        }

    def _residents(self, detected: DishDetections) -> list[DishTrack]:
        """Place comes before name, since names shift while outer rows are empty."""
        standing = [dish for dish in self._waiting if dish.stands_at(detected)]
        return standing or [dish for dish in self._waiting if dish.cell == detected.cell]

    def _flawed(self, detected: DishDetections) -> bool:
        if flaw := own_flaw(detected.quality):
            for dish in self._residents(detected):
                self._miss(dish, flaw, detected)
        return bool(flaw)

    def _stayed(self, detected: DishDetections, only_sure: bool = True) -> bool:
        for dish in self._residents(detected):
            match = dish.signature.recognise(detected, in_place=True)
            if match and (match.sure or not only_sure):
                self._follow(dish, detected, match)
                return True
        return False

    def _stayed_perhaps(self, detected: DishDetections) -> bool:
        return self._stayed(detected, only_sure=False)

    def _moved(self, detected: DishDetections) -> bool:
        least = max(_MIN_MOVED_SEEDS, _MOVED_SHARE * len(detected.seeds))
        tried = ((d, d.signature.recognise(detected, in_place=False)) for d in self.dishes.values())
        found = [
            (dish, match)
            for dish, match in tried
            if match and match.sure and match.matched >= least
        ]
        if len(found) != 1 or found[0][0] not in self._waiting:
            return False
        self._follow(found[0][0], detected, found[0][1])
        return True

    def _meet(self, detected: DishDetections) -> bool:
        """A dish that shows no known pattern: new, rearranged, resown, covered or empty."""
        if residents := self._residents(detected):
            self._meet_in_place_of(residents[0], detected)
        elif len(detected.seeds) and detected.cell in self.dishes:
            self._meet_resown(detected)
        elif len(detected.seeds):
            self._meet_new(detected)
        return True

    def _meet_new(self, detected: DishDetections) -> None:
        """A dish's time starts when it first showed, even if glare then hid its seeds."""
        latest_first = reversed(self._glaring.get(detected.cell, []))
        hidden = [*takewhile(lambda one: was_glare(one.quality, detected.quality), latest_first)]
        dish = self._admit(
            detected.cell, detected, (hidden[-1].late if hidden else self._is_late(detected))
        )
        dish.begin_with([one.dish_frame for one in reversed(hidden)])

    def _meet_in_place_of(self, dish: DishTrack, detected: DishDetections) -> None:
        seed_tracker = dish.seed_tracker
        known, found = len(seed_tracker.seeds), len(detected.seeds)
        brief, sown = not seed_tracker.established, found >= max(known / 2, 1)
        arranging = self._elapsed_s - seed_tracker.last_s <= ARRANGING_H * HOUR_S
        # What little showed through glare or fog is too little to know the dish by.
        uncovered = found > 2 * known and seed_tracker.is_clearer(detected.quality)
        if brief and sown and not uncovered and self._was_passing(dish):
            self._waiting.remove(dish)
            self._admit(dish.name, detected, late=True)
        elif uncovered or (brief and sown and arranging and not _may_be_sown(dish, detected)):
            dish.reload(detected)
            self._follow(dish, detected, None)
        elif brief and not sown and known <= MAX_SPECKS:
            self._waiting.remove(self.dishes.pop(dish.name))  # a passing glint in an empty dish
        elif found >= min(known, _MIN_RESOWN_SEEDS):
            self._miss(dish, dish.flaw_in(detected) or Flaw.UNRECOGNISED, detected)
            if not self._replace_specks(dish, detected):
                self._meet_resown(detected)
        else:
            self._miss(dish, dish.flaw_in(detected) or Flaw.OBSCURED, detected)

    def _was_passing(self, dish: DishTrack) -> bool:
        """Seen only briefly, and cleared away or already sprouted: not what is being sown now."""
        cleared = any(dish_frame.flaw in (Flaw.ABSENT, Flaw.OBSCURED) for dish_frame in dish.frames)
        return cleared or median([seed.last_logit for seed in dish.seed_tracker.seeds] or [0]) > 0

    def _follow(
        self, dish: DishTrack, detected: DishDetections, match: PatternMatch | None
    ) -> None:
        self._waiting.remove(dish)
        self.resown_candidates.pop(detected.cell, None)
        if not self._replace_specks(dish, detected):
            dish.follow(self._frame, self._elapsed_s, detected, match)

    def _replace_specks(self, dish: DishTrack, detected: DishDetections) -> bool:
        """A speck or two in a waiting dish must not shut out the seeds that are then sown in it."""
        earlier = self._sown_on_specks.pop(dish.name, None)
        if not _may_be_sown(dish, detected):
            return False
        sowing = self._continue(earlier, detected)
        if not _has_lasted(sowing):
            self._sown_on_specks[dish.name] = sowing
            return False
        sowing.name, self.dishes[dish.name] = dish.name, sowing
        self.resown_candidates.pop(detected.cell, None)
        return True

    def _miss(self, dish: DishTrack, flaw: Flaw, detected: DishDetections) -> None:
        self._waiting.remove(dish)
        dish.miss(self._frame, flaw, detected)

    def _admit(self, name: str, detected: DishDetections, late: bool) -> DishTrack:
        dish = self.dishes[name] = DishTrack(name, self._frame, late, detected)
        dish.follow(self._frame, self._elapsed_s, detected, None)
        return dish

    def _meet_resown(self, detected: DishDetections) -> None:
        earlier = self.resown_candidates.get(detected.cell)
        self.resown_candidates[detected.cell] = self._continue(earlier, detected)

    def _continue(self, candidate: DishTrack | None, detected: DishDetections) -> DishTrack:
        """The candidate with this picture added if it shows the same seeds, or else a new one."""
        match = candidate.signature.recognise(detected, in_place=True) if candidate else None
        if not candidate or not match:
            candidate = DishTrack("", self._frame, True, detected)
        candidate.follow(self._frame, self._elapsed_s, detected, match)
        return candidate


def _has_lasted(candidate: DishTrack) -> bool:
    return candidate.seed_tracker.good_frames >= _RESOWN_FRAMES


def _may_be_sown(dish: DishTrack, detected: DishDetections) -> bool:
    """Whether a dish held only what may be specks, and now holds many things as like seeds.

    They are not a sowing if they have only come to light.
    """
    known = dish.seed_tracker.seeds
    if not 0 < len(known) <= MAX_SPECKS or any(seed.recent_logit > 0 for seed in known):
        return False
    as_sure = detected.seeds.scores > min(seed.score for seed in known) - SCORE_SLACK
    many = np.count_nonzero(as_sure) >= len(known) + _MIN_SOWN_SEEDS
    return bool(many) and not dish.seed_tracker.may_uncover(detected.quality)
