"""Following every dish on the bench from frame to frame.

The result depends only on the looks and their order, so replaying stored looks rebuilds it exactly.
"""

from statistics import median

from sproutwatch.vision.dish_track import DishTrack
from sproutwatch.vision.quality import own_flaw
from sproutwatch.vision.recognition import Fit
from sproutwatch.vision.roster import ARRANGING_S
from sproutwatch.vision.sightings import Look, Sighting

MOST_SPECKS = 2
_LEAST_PATTERN = 4
_STRANGER_LOOKS = 2


class Bench:
    """`strangers` holds, by cell, seeds that took a known dish's place. They never join it."""

    def __init__(self) -> None:
        self.dishes: dict[str, DishTrack] = {}
        self.strangers: dict[str, DishTrack] = {}
        self.seedless: set[str] = set()
        self._always_filled: set[str] | None = None
        self._most_sightings = 0
        # The frame in hand, and the dishes that it has not yet accounted for.
        self._frame, self._elapsed_s = 0, 0.0
        self._waiting: list[DishTrack] = []

    @property
    def resown(self) -> dict[str, int]:
        """The cells in which unknown seeds have stayed, and the first frame that showed them."""
        return {
            cell: stranger.first_frame
            for cell, stranger in self.strangers.items()
            if stranger.roster.looks >= _STRANGER_LOOKS
        }

    def update(self, frame: int, elapsed_s: float, look: Look) -> None:
        self._rename(look)
        self._frame, self._elapsed_s, self._waiting = frame, elapsed_s, list(self.dishes.values())
        unknown = look.sightings
        # Where patterns are alike, each dish has stayed in its cell; but a sure move beats luck.
        for explain in (self._flawed, self._stayed, self._moved, self._stayed_perhaps, self._meet):
            unknown = [sighting for sighting in unknown if not explain(sighting)]
        for dish in self._waiting:
            dish.miss(frame, "bad_frame" if look.problem else "absent")
        if not look.problem:
            self._note_empty_cells(look)

    def _rename(self, look: Look) -> None:
        """With outer rows empty, names were a guess. A fuller grid than ever settles them."""
        if len(look.sightings) <= self._most_sightings:
            return
        self._most_sightings = len(look.sightings)
        cells = {
            name: next((s.cell for s in look.sightings if dish.stands_at(s)), dish.cell)
            for name, dish in self.dishes.items()
        }
        unmoved = all(dish.cell == name for name, dish in self.dishes.items())
        if unmoved and len(set(cells.values())) == len(cells):
            self.dishes = {cells[name]: dish for name, dish in self.dishes.items()}
            for name, dish in self.dishes.items():
                dish.name = dish.cell = name
            if self._always_filled:
                self._always_filled = {cells.get(cell, cell) for cell in self._always_filled}

    def _note_empty_cells(self, look: Look) -> None:
        flaws = {s.cell: own_flaw(s.quality) for s in look.sightings if not len(s.seeds)}
        # Bare white paper looks washed out, even where the light is right for the other dishes.
        lit_well = any(not own_flaw(sighting.quality) for sighting in look.sightings)
        bare = (None, "washed_out") if lit_well else (None,)
        self.seedless = {cell for cell, flaw in flaws.items() if flaw in bare}
        filled = {sighting.cell for sighting in look.sightings} - self.seedless
        self._always_filled = (
            filled if self._always_filled is None else self._always_filled & filled
        )
        self.strangers = {cell: dish for cell, dish in self.strangers.items() if cell in filled}

    def _residents(self, sighting: Sighting) -> list[DishTrack]:
        """Place comes before name, since names shift while outer rows are empty."""
        standing = [dish for dish in self._waiting if dish.stands_at(sighting)]
        return standing or [dish for dish in self._waiting if dish.cell == sighting.cell]

    def _flawed(self, sighting: Sighting) -> bool:
        if flaw := own_flaw(sighting.quality):
            for dish in self._residents(sighting):
                self._miss(dish, flaw, sighting)
        return bool(flaw)

    def _stayed(self, sighting: Sighting, only_sure: bool = True) -> bool:
        for dish in self._residents(sighting):
            fit = dish.known.recognise(sighting, in_place=True)
            if fit and (fit.sure or not only_sure):
                self._follow(dish, sighting, fit)
                return True
        return False

    def _stayed_perhaps(self, sighting: Sighting) -> bool:
        return self._stayed(sighting, only_sure=False)

    def _moved(self, sighting: Sighting) -> bool:
        least = max(_LEAST_PATTERN, 0.7 * len(sighting.seeds))
        tried = ((d, d.known.recognise(sighting, in_place=False)) for d in self.dishes.values())
        found = [(dish, fit) for dish, fit in tried if fit and fit.sure and fit.matched >= least]
        if len(found) != 1 or found[0][0] not in self._waiting:
            return False
        self._follow(found[0][0], sighting, found[0][1])
        return True

    def _meet(self, sighting: Sighting) -> bool:
        """A dish that shows no known pattern: new, rearranged, resown, covered or empty."""
        if residents := self._residents(sighting):
            self._meet_in_place_of(residents[0], sighting)
        elif len(sighting.seeds) and sighting.cell in self.dishes:
            self._meet_stranger(sighting)
        elif len(sighting.seeds):
            late = self._always_filled is not None and sighting.cell not in self._always_filled
            self._admit(sighting.cell, sighting, late)
        return True

    def _meet_in_place_of(self, dish: DishTrack, sighting: Sighting) -> None:
        known, found, brief = len(dish.roster.seeds), len(sighting.seeds), not dish.roster.still
        sown = found >= max(known / 2, 1)
        if _was_empty(dish, sighting) or (brief and sown and self._was_passing(dish)):
            self._waiting.remove(dish)
            self._admit(dish.name, sighting, late=True)
        elif brief and sown and self._elapsed_s - dish.roster.last_s <= ARRANGING_S:
            dish.reload(sighting)
            self._follow(dish, sighting, None)
        elif brief and not sown and known <= MOST_SPECKS:
            self._waiting.remove(self.dishes.pop(dish.name))  # a passing glint in an empty dish
        elif found >= min(known, 3):
            self._miss(dish, dish.flaw_in(sighting) or "unrecognised", sighting)
            self._meet_stranger(sighting)
        else:
            self._miss(dish, dish.flaw_in(sighting) or "obscured", sighting)

    def _was_passing(self, dish: DishTrack) -> bool:
        """Seen only briefly, and cleared away or already sprouted: not what is being sown now."""
        cleared = any(visit.flaw in ("absent", "obscured") for visit in dish.visits)
        return cleared or median([seed.last_logit for seed in dish.roster.seeds] or [0]) > 0

    def _follow(self, dish: DishTrack, sighting: Sighting, fit: Fit | None) -> None:
        self._waiting.remove(dish)
        self.strangers.pop(sighting.cell, None)
        if _was_empty(dish, sighting):
            self._admit(dish.name, sighting, late=True)
        else:
            dish.follow(self._frame, self._elapsed_s, sighting, fit)

    def _miss(self, dish: DishTrack, flaw: str, sighting: Sighting) -> None:
        self._waiting.remove(dish)
        dish.miss(self._frame, flaw, sighting)

    def _admit(self, name: str, sighting: Sighting, late: bool) -> None:
        dish = self.dishes[name] = DishTrack(name, self._frame, late, sighting)
        dish.follow(self._frame, self._elapsed_s, sighting, None)

    def _meet_stranger(self, sighting: Sighting) -> None:
        stranger = self.strangers.get(sighting.cell)
        fit = stranger.known.recognise(sighting, in_place=True) if stranger else None
        if not stranger or not fit:
            stranger = self.strangers[sighting.cell] = DishTrack("", self._frame, True, sighting)
        stranger.follow(self._frame, self._elapsed_s, sighting, fit)


def _was_empty(dish: DishTrack, sighting: Sighting) -> bool:
    """A speck or two in a waiting dish must not shut out the seeds that are then sown in it."""
    seeds = dish.roster.seeds
    specks = 0 < len(seeds) <= MOST_SPECKS and all(seed.recent_logit <= 0 for seed in seeds)
    return specks and len(sighting.seeds) >= len(seeds) + 5
