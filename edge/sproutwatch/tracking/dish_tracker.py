"""Following every dish on the bench from frame to frame.

The result depends only on the looks and their order, so replaying stored looks rebuilds it exactly.
"""

from statistics import median

from sproutwatch.flags import Flaw
from sproutwatch.tracking.dish_track import DishTrack
from sproutwatch.tracking.reidentification import PatternMatch
from sproutwatch.tracking.seed_tracker import ARRANGING_S
from sproutwatch.vision.frame import DishDetections, FrameDetections
from sproutwatch.vision.quality import own_flaw

MAX_SPECKS = 2
_MIN_PATTERN = 4
_RESOWN_FRAMES = 2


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
        # The frame in hand, and the dishes that it has not yet accounted for.
        self._frame, self._elapsed_s = 0, 0.0
        self._waiting: list[DishTrack] = []

    @property
    def resown(self) -> dict[str, int]:
        """The cells in which unknown seeds have stayed, and the first frame that showed them."""
        return {
            cell: candidate.first_frame
            for cell, candidate in self.resown_candidates.items()
            if candidate.seed_tracker.good_frames >= _RESOWN_FRAMES
        }

    def update(self, frame: int, elapsed_s: float, detections: FrameDetections) -> None:
        self._rename(detections)
        self._frame, self._elapsed_s, self._waiting = frame, elapsed_s, list(self.dishes.values())
        unknown = detections.dishes
        # Where patterns are alike, each dish has stayed in its cell; but a sure move beats luck.
        for explain in (self._flawed, self._stayed, self._moved, self._stayed_perhaps, self._meet):
            unknown = [detected for detected in unknown if not explain(detected)]
        for dish in self._waiting:
            dish.miss(frame, Flaw.BAD_FRAME if detections.problem else Flaw.ABSENT)
        if not detections.problem:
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
        least = max(_MIN_PATTERN, 0.7 * len(detected.seeds))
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
            late = self._always_filled is not None and detected.cell not in self._always_filled
            self._admit(detected.cell, detected, late)
        return True

    def _meet_in_place_of(self, dish: DishTrack, detected: DishDetections) -> None:
        known, found, brief = (
            len(dish.seed_tracker.seeds),
            len(detected.seeds),
            not dish.seed_tracker.established,
        )
        sown = found >= max(known / 2, 1)
        if _was_empty(dish, detected) or (brief and sown and self._was_passing(dish)):
            self._waiting.remove(dish)
            self._admit(dish.name, detected, late=True)
        elif brief and sown and self._elapsed_s - dish.seed_tracker.last_s <= ARRANGING_S:
            dish.reload(detected)
            self._follow(dish, detected, None)
        elif brief and not sown and known <= MAX_SPECKS:
            self._waiting.remove(self.dishes.pop(dish.name))  # a passing glint in an empty dish
        elif found >= min(known, 3):
            self._miss(dish, dish.flaw_in(detected) or Flaw.UNRECOGNISED, detected)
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
        if _was_empty(dish, detected):
            self._admit(dish.name, detected, late=True)
        else:
            dish.follow(self._frame, self._elapsed_s, detected, match)

    def _miss(self, dish: DishTrack, flaw: Flaw, detected: DishDetections) -> None:
        self._waiting.remove(dish)
        dish.miss(self._frame, flaw, detected)

    def _admit(self, name: str, detected: DishDetections, late: bool) -> None:
        dish = self.dishes[name] = DishTrack(name, self._frame, late, detected)
        dish.follow(self._frame, self._elapsed_s, detected, None)

    def _meet_resown(self, detected: DishDetections) -> None:
        candidate = self.resown_candidates.get(detected.cell)
        match = candidate.signature.recognise(detected, in_place=True) if candidate else None
        if not candidate or not match:
            candidate = self.resown_candidates[detected.cell] = DishTrack(
                "", self._frame, True, detected
            )
        candidate.follow(self._frame, self._elapsed_s, detected, match)


def _was_empty(dish: DishTrack, detected: DishDetections) -> bool:
    """A speck or two in a waiting dish must not shut out the seeds that are then sown in it."""
    seeds = dish.seed_tracker.seeds
    specks = 0 < len(seeds) <= MAX_SPECKS and all(seed.recent_logit <= 0 for seed in seeds)
    return specks and len(detected.seeds) >= len(seeds) + 5
