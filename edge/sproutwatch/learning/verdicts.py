"""What review has said of the seeds of one species, as labels for their pictures."""

from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from sproutwatch.experiment import CALLS, Verdict
from sproutwatch.germination.onsets import NEAR_FRAMES, NEAR_H
from sproutwatch.results.lessons import dishes_of, routine_rows, stride_frames
from sproutwatch.results.model import DishResult, Results, SeedResult
from sproutwatch.store.audits import read_audit
from sproutwatch.store.database import Store
from sproutwatch.tracking.seed_track import Observations

_Item = TypeVar("_Item")
# People differ by about this much on when a radicle first shows, so those pictures teach nothing.
_AMBIGUOUS_H = 2.0
# Later than this after its onset a seedling may have shed its coat, which looks ungerminated.
_SEEDLING_H = 30.0
# A few pictures from each side of an onset say all that its many would.
_PICTURES_A_CLASS = 4


@dataclass(frozen=True)
class Reviewed:
    """A find on which a person gave a verdict, with the model's own observations and their `hours`.

    If `called`, the person saw its radicle from `onset_frame`, or none up to `seen_through_frame`.
    """

    id: str
    seen: Observations
    hours: np.ndarray
    is_seed: bool
    called: bool
    onset_frame: int | None
    seen_through_frame: int

    def wanted_rows(self, results: Results) -> np.ndarray:
        """The observations that a lesson would judge, if it put the onset where the person did."""
        wanted = routine_rows(self.seen, results.experiment)
        if self.onset_frame is not None:
            away = np.abs(self.seen.frames - self.onset_frame)
            wanted |= away <= stride_frames(results.experiment)
        return np.flatnonzero(wanted)

    def seed_labels(self, rows: np.ndarray) -> dict[int, bool]:
        """By row, for a few of `rows`, whether the picture shows a seed."""
        return dict.fromkeys(_a_few(rows), self.is_seed)

    def germinated_labels(self, rows: np.ndarray) -> dict[int, bool]:
        """By row, for a few of `rows`, whether the picture shows a radicle."""
        if not self.called:
            return {}
        frames, hours = self.seen.frames[rows], self.hours[rows]
        if self.onset_frame is None:
            return dict.fromkeys(_a_few(rows[frames <= self.seen_through_frame]), False)
        after_h = hours - np.interp(self.onset_frame, self.seen.frames, self.hours)
        before = (frames < self.onset_frame) & (after_h < -_AMBIGUOUS_H)
        after = (frames >= self.onset_frame) & (after_h <= _SEEDLING_H)
        if (plain := after & (after_h >= _AMBIGUOUS_H)).any():
            after = plain
        labels = dict.fromkeys(_a_few(rows[before]), False)
        return labels | dict.fromkeys(_a_few(rows[after]), True)

    def agrees_with(self, onset_frame: int | None) -> bool:
        """Whether the person would have let this onset stand, in the pictures that they had."""
        if self.onset_frame is None:
            return onset_frame is None or onset_frame > self.seen_through_frame
        if onset_frame is None:
            return False
        frames = [onset_frame, self.onset_frame]
        apart_frames = np.ptp(np.searchsorted(self.seen.frames, frames))
        apart_h = np.ptp(np.interp(frames, self.seen.frames, self.hours))
        return bool(apart_frames <= NEAR_FRAMES or apart_h <= NEAR_H)


def reviewed_finds(store: Store, results: Results, species: str) -> tuple[list[Reviewed], int]:
    """The finds that can teach, and how many more are held back because an audit drew them.

    An audit measures the calls with their lesson, so the lesson must know nothing of its seeds.
    """
    located = filter(None, map(results.locate, read_audit(store, results.experiment)))
    drawn = {seed.id for dish, place in located if (seed := dish.seed_at(place))}
    reviewed = [
        one
        for dish in dishes_of(results, species)
        for seed in dish.candidates
        if (one := _reviewed(results, dish, seed))
    ]
    free = [one for one in reviewed if one.id not in drawn]
    return free, len(reviewed) - len(free)


def _reviewed(results: Results, dish: DishResult, seed: SeedResult) -> Reviewed | None:
    """None for a seed that was excluded, for whatever reason, or that the model never found."""
    seen = dish.locator.observations[seed.number - 1]
    if not seed.corrections or not len(seen.frames):
        return None
    last = seed.corrections[-1]
    is_seed = last.kind is not Verdict.NOT_A_SEED
    if is_seed and (seed.excluded or last.kind not in CALLS):
        return None
    return Reviewed(
        id=seed.id,
        seen=seen,
        hours=np.array([dish.hours_at(results.captures[frame].at_s) for frame in seen.frames]),
        is_seed=is_seed,
        # By length, a verdict does not say in which pictures a shorter radicle shows.
        called=is_seed and not results.by_length,
        onset_frame=last.onset_frame,
        seen_through_frame=last.seen_through_frame or int(seen.frames[-1]),
    )


def _a_few(rows: np.ndarray) -> list[int]:
    return evenly(rows.tolist(), _PICTURES_A_CLASS)


def evenly(items: list[_Item], most: int) -> list[_Item]:
    """At most so many, evenly spaced from the first to the last."""
    return [items[round(at)] for at in np.linspace(0, len(items) - 1, min(len(items), most))]
