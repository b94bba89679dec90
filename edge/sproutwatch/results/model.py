"""The one account of an experiment, from which messages, tables and reports are all made."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sproutwatch.experiment import DishDesign, Experiment
from sproutwatch.germination.indices import IndexValue
from sproutwatch.store.frames import Frame
from sproutwatch.tracking.dish_track import DishFrame
from sproutwatch.tracking.seed_track import Observations
from sproutwatch.util.times import HOUR_S

SEED_FLAGS = {
    "provisional": "the call rests on the last frame or two",
    "left_censored": "already germinated when first seen",
    "wide_interval": "it germinated during a gap",
    "lost": "not seen in the dish's last good frames; counted as ungerminated when last seen",
    "no_length": "judged by a visible radicle, since the model gave no length",
    "accepted": "a person agreed with the call",
    "corrected": "a person changed the call",
    "added": "a person added this seed",
}
DISH_FLAGS = {
    "time_zero_assumed": "time zero is the first frame with seeds, not a confirmed water contact",
    "loaded_late": "the dish was loaded after the others, and its hours count from then",
    "settling": "the number of seeds is not fixed yet",
    "provisional": "a call rests on the last frame or two",
    "left_censored": "seeds had already germinated when the pictures began",
    "gap": "there is a stretch with no usable picture",
    "wide_interval": "seeds germinated during a gap; see the earliest mean time and t50",
    "lost_seeds": "seeds went out of sight before they germinated",
    "extra_seeds": "something seed-like has appeared since the dish settled, and is not counted",
    "seed_count_differs": "the number of seeds found is not the number sown",
    "seeds_too_small": "the seeds are too small for the model, so there is no count",
    "no_length": "the model gave no lengths, so seeds were judged by a visible radicle",
    "disturbed": "the dish was turned, nudged or moved",
    "moved": "the dish now stands in another cell",
    "resown": "other seeds have taken the dish's place; its results end before that",
    "clock_unsure": "the hours rest on a clock that was not synchronised",
    "corrected": "a person has corrected, added or excluded seeds",
    "correction_unmatched": "a correction names a seed that this analysis did not find",
    "excluded": "the dish is left out of the statistics",
}
FLAWS = {
    "dark": "too dark",
    "washed_out": "washed out",
    "blurred": "blurred",
    "fogged": "fogged",
    "obscured": "seeds covered or missing",
    "absent": "not in the picture",
    "unrecognised": "other seeds in its place",
    "loading": "still being loaded",
    "bad_frame": "the whole frame is unusable",
}


class Capture(NamedTuple):
    """A frame as an experiment sees it: its `number` counts from 1, and `at_s` is re-dated."""

    number: int
    frame: Frame
    at_s: float
    sure: bool
    problem: str


@dataclass(frozen=True)
class Vigour:
    """Size at sowing, and the radicle's length at each observation: NaN where it is unreliable.

    The radicle reached the set length after `last_short_h` and by `reached_length_h`.
    """

    length_mm: float | None
    width_mm: float | None
    radicle_mm: np.ndarray
    growth_mm_per_h: float | None = None
    last_short_h: float | None = None
    reached_length_h: float | None = None


@dataclass(frozen=True)
class SeedResult:
    """`x`, `y` is its first position in the frame. Hours count from the dish's time zero.

    `onset_frame` is the first frame that shows a radicle, after corrections; `model_onset_frame` is
    the model's own call. `excluded` is the reason for leaving the seed out, if there is one.
    """

    number: int
    x: float
    y: float
    last_ungerminated_h: float | None
    germinated_h: float | None
    onset_frame: int | None
    model_onset_frame: int | None
    confidence: float | None
    flags: tuple[str, ...]
    excluded: str
    observations: Observations
    vigour: Vigour

    @property
    def germinated(self) -> bool:
        return self.germinated_h is not None


@dataclass(frozen=True)
class DishResult:
    """`counts` holds the seeds newly germinated at each of `times_h`, the grid of the indices.

    `flags` holds keys of `DISH_FLAGS` and, if the latest frame gave no evidence, one of `FLAWS`.
    """

    name: str
    design: DishDesign
    time_zero_s: float
    interval_h: float
    mm_per_px: float
    seeds: list[SeedResult]
    times_h: np.ndarray
    counts: np.ndarray
    indices: dict[str, IndexValue]
    gaps_h: list[tuple[float, float]]
    flags: tuple[str, ...]
    frames: list[DishFrame]

    @property
    def counted_seeds(self) -> list[SeedResult]:
        return [seed for seed in self.seeds if not seed.excluded]

    @property
    def seed_count(self) -> int | None:
        return None if "seeds_too_small" in self.flags else len(self.counted_seeds)

    @property
    def germinated_count(self) -> int | None:
        count = sum(seed.germinated for seed in self.counted_seeds)
        return None if self.seed_count is None else count

    @property
    def end_h(self) -> float:
        return float(self.times_h[-1]) if len(self.times_h) else 0.0

    @property
    def time_zero(self) -> str:
        return "assumed" if "time_zero_assumed" in self.flags else "confirmed"

    @property
    def last_good_frame(self) -> DishFrame:
        return next(dish_frame for dish_frame in reversed(self.frames) if not dish_frame.flaw)

    def hours_at(self, at_s: float) -> float:
        return round((at_s - self.time_zero_s) / HOUR_S, 4)


@dataclass(frozen=True)
class Results:
    """`captures` is keyed by frame id. `resown` gives, by cell, the first capture of new seeds.

    `dated` is false where frames were timed by their numbers, so that instants mean nothing.
    `failed_captures` holds the time and cause of each capture that gave no picture.
    """

    rig: str
    experiment: Experiment
    run: int
    models: tuple[str, ...]
    software: tuple[str, ...]
    dated: bool
    captures: dict[int, Capture]
    failed_captures: list[tuple[float, str]]
    dishes: list[DishResult]
    resown: dict[str, int]
    seedless: list[str]

    @property
    def final(self) -> bool:
        """The experiment has ended, and none of its pictures is still waiting to be analysed."""
        first, last = self.experiment.first_frame, self.experiment.last_frame
        return last is not None and (last < first or last in self.captures)

    @property
    def last_capture(self) -> Capture | None:
        return next(reversed(self.captures.values()), None)
