"""Following every dish on the bench from frame to frame.

The result depends only on the looks and their order, so replaying stored looks rebuilds it exactly.
"""

from sproutwatch.vision.dish_track import DishTrack, Fit
from sproutwatch.vision.quality import own_flaw
from sproutwatch.vision.sightings import Look, Sighting

_LEAST_PATTERN = 4
_STRANGER_LOOKS = 2


class Bench:
    """`strangers` holds, by cell, seeds that took a known dish's place. They never join it."""

    def __init__(self) -> None:
        self.dishes: dict[str, DishTrack] = {}
        self.strangers: dict[str, DishTrack] = {}
        self.seedless: set[str] = set()
        self._occupied: set[str] | None = None

    @property
    def resown(self) -> dict[str, int]:
        """The cells in which unknown seeds have stayed, and the first frame that showed them."""
        return {
            cell: stranger.first_frame
            for cell, stranger in self.strangers.items()
            if stranger.roster.looks >= _STRANGER_LOOKS
        }

    def update(self, frame: int, elapsed_s: float, look: Look) -> None:
        waiting = list(self.dishes.values())
        unknown = []
        for sighting in look.sightings:
            if not self._follow_in_place(frame, elapsed_s, sighting, waiting):
                unknown.append(sighting)
        # Moves come second: where patterns are alike, each dish has stayed in its cell.
        unknown = [s for s in unknown if not self._follow_moved(frame, elapsed_s, s, waiting)]
        for sighting in unknown:
            self._meet(frame, elapsed_s, sighting, waiting)
        for dish in waiting:
            dish.miss(frame, "bad_frame" if look.problem else "absent")
        if not look.problem:
            self._note_empty_cells(look)

    def _note_empty_cells(self, look: Look) -> None:
        self.seedless = {
            s.cell for s in look.sightings if not len(s.seeds) and not own_flaw(s.quality)
        }
        filled = {sighting.cell for sighting in look.sightings} - self.seedless
        self._occupied = filled if self._occupied is None else self._occupied & filled
        self.strangers = {cell: dish for cell, dish in self.strangers.items() if cell in filled}

    def _residents(self, sighting: Sighting, dishes: list[DishTrack]) -> list[DishTrack]:
        """Place comes before name, since names shift while outer rows are empty."""
        standing = [dish for dish in dishes if dish.stands_at(sighting)]
        return standing or [dish for dish in dishes if dish.cell == sighting.cell]

    def _follow_in_place(
        self, frame: int, elapsed_s: float, sighting: Sighting, waiting: list[DishTrack]
    ) -> bool:
        residents = self._residents(sighting, waiting)
        if flaw := own_flaw(sighting.quality):
            for dish in residents:
                dish.miss(frame, flaw, sighting)
                waiting.remove(dish)
            return True
        for dish in residents:
            if fit := dish.recognise(sighting, in_place=True):
                self._follow(dish, frame, elapsed_s, sighting, fit)
                waiting.remove(dish)
                return True
        return False

    def _follow_moved(
        self, frame: int, elapsed_s: float, sighting: Sighting, waiting: list[DishTrack]
    ) -> bool:
        def fits(dishes: list[DishTrack]) -> list[tuple[DishTrack, Fit]]:
            tried = [(dish, dish.recognise(sighting, in_place=False)) for dish in dishes]
            least = max(_LEAST_PATTERN, 0.7 * len(sighting.seeds))
            return [(dish, fit) for dish, fit in tried if fit and fit.matched >= least]

        found = fits(waiting)
        if len(found) != 1 or fits([dish for dish in self.dishes.values() if dish not in waiting]):
            return False
        dish, fit = found[0]
        self._follow(dish, frame, elapsed_s, sighting, fit)
        waiting.remove(dish)
        return True

    def _follow(
        self, dish: DishTrack, frame: int, elapsed_s: float, sighting: Sighting, fit: Fit
    ) -> None:
        self.strangers.pop(sighting.cell, None)
        if _was_empty(dish, sighting):
            self._admit(dish.name, frame, elapsed_s, sighting, late=True)
        else:
            dish.follow(frame, elapsed_s, sighting, fit)

    def _meet(
        self, frame: int, elapsed_s: float, sighting: Sighting, waiting: list[DishTrack]
    ) -> None:
        """A dish that shows no known pattern: new, rearranged, resown, covered or empty."""
        residents = self._residents(sighting, waiting)
        if not residents:
            if len(sighting.seeds) and sighting.cell in self.dishes:
                self._meet_stranger(frame, elapsed_s, sighting)
            elif len(sighting.seeds):
                late = self._occupied is not None and sighting.cell not in self._occupied
                self._admit(sighting.cell, frame, elapsed_s, sighting, late)
            return
        dish = residents[0]
        waiting.remove(dish)
        if _was_empty(dish, sighting):
            self._admit(dish.name, frame, elapsed_s, sighting, late=True)
        elif not dish.still and len(sighting.seeds) >= max(len(dish.roster.seeds) / 2, 1):
            dish.reload(sighting)
            dish.follow(frame, elapsed_s, sighting, dish.first_fit)
        elif not dish.still and len(dish.roster.seeds) <= 2:
            del self.dishes[dish.name]  # a passing glint in an empty dish
        elif len(sighting.seeds) >= min(len(dish.roster.seeds), 3):
            dish.miss(frame, dish.flaw_in(sighting) or "unrecognised", sighting)
            self._meet_stranger(frame, elapsed_s, sighting)
        else:
            dish.miss(frame, dish.flaw_in(sighting) or "obscured", sighting)

    def _admit(
        self, name: str, frame: int, elapsed_s: float, sighting: Sighting, late: bool
    ) -> None:
        dish = self.dishes[name] = DishTrack(name, frame, late, sighting)
        dish.follow(frame, elapsed_s, sighting, dish.first_fit)

    def _meet_stranger(self, frame: int, elapsed_s: float, sighting: Sighting) -> None:
        stranger = self.strangers.get(sighting.cell)
        fit = stranger and stranger.recognise(sighting, in_place=True)
        if not stranger or not fit:
            stranger = self.strangers[sighting.cell] = DishTrack("", frame, True, sighting)
        stranger.follow(frame, elapsed_s, sighting, fit or stranger.first_fit)


def _was_empty(dish: DishTrack, sighting: Sighting) -> bool:
    """A speck or two in a waiting dish must not shut out the seeds that are then sown in it."""
    seeds = dish.roster.seeds
    specks = len(seeds) <= 2 and all(seed.recent_logit <= 0 for seed in seeds)
    return specks and len(sighting.seeds) >= len(seeds) + 5
