"""Matching each correction to its seed, once, and setting it against the model's present call."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from sproutwatch.experiment import CALLS, Correction, Verdict
from sproutwatch.results.seed_positions import SeedLocator, find_dish


@dataclass
class Matched:
    """One dish's corrections, by the index of their seed, and those that fit none of its seeds."""

    by_seed: dict[int, list[Correction]] = field(default_factory=lambda: defaultdict(list))
    unmatched: list[Correction] = field(default_factory=list)


def match_corrections(
    dishes: Sequence[SeedLocator], corrections: Sequence[Correction]
) -> tuple[list[Matched], list[Correction]]:
    """The corrections of each dish, and those that lie in none. Added seeds join their dish."""
    matched, strays = [Matched() for _ in dishes], []
    for correction in corrections:
        dish = find_dish(dishes, correction)
        if dish is None or not _match(correction, dishes[dish], matched[dish]):
            strays.append(correction)
    return matched, [stray for stray in strays if stray.kind is not Verdict.NOT_A_SEED]


def _match(correction: Correction, dish: SeedLocator, matched: Matched) -> bool:
    """Enter a correction in `matched` if it belongs to this dish, and say whether it does."""
    place = dish.first_place(correction)
    index = dish.index_at(place)
    if index is None and dish.radii_away(place) > 1:
        return False
    if index is None and correction.kind is Verdict.ADD and dish.countable:
        index = dish.add(place)
    if index is not None:
        matched.by_seed[index].append(correction)
    elif correction.kind is not Verdict.NOT_A_SEED:  # an analysis that finds nothing there agrees
        matched.unmatched.append(correction)
    return True


def standing_call(corrections: Sequence[Correction], model_frame: int | None) -> Correction | None:
    """A person's last word on a seed's onset, if it still stands.

    An onset holds even if another model sees it elsewhere. "No radicle up to this frame" says
    nothing of later frames, so it gives way to an onset that is found in them.
    """
    call = next((one for one in reversed(corrections) if one.kind in CALLS), None)
    if call is None or call.onset_frame is not None or call.seen_through_frame is None:
        return call
    return None if model_frame and model_frame > call.seen_through_frame else call
