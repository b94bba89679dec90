"""The results as they are derived from a store: the summary's model, with its evidence attached."""

from collections.abc import Sequence
from enum import Enum
from typing import NamedTuple

import numpy as np
from pydantic import InstanceOf

from sproutwatch.experiment import Correction, Experiment, SeedPoint
from sproutwatch.results.seed_positions import SeedLocator, find_dish
from sproutwatch.results.summary import DishSummary, SeedSummary, Summary
from sproutwatch.store.frames import Frame
from sproutwatch.tracking.dish_track import DishFrame
from sproutwatch.tracking.seed_track import Observations
from sproutwatch.util.times import HOUR_S


class Capture(NamedTuple):
    """A frame as an experiment sees it: its `number` counts from 1, and `at_s` is re-dated."""

    number: int
    frame: Frame
    at_s: float
    sure: bool
    problem: str


class ReviewState(str, Enum):
    """Whether a seed awaits review. `RECHECK` is one called ungerminated before newer pictures."""

    OPEN = "open"
    RECHECK = "recheck"
    DONE = "done"


class SeedResult(SeedSummary):
    """A seed with its observations, and the corrections that were matched to it.

    `onset_frame` is the first frame that shows a radicle, after corrections; `model_onset_frame` is
    the model's own call. A `rejected` one is not a seed, says a person or else a lesson. A lesson
    has judged one that is `taught`, and may have `doubted_as_seed` whatever a person says.
    """

    onset_frame: int | None
    model_onset_frame: int | None
    observations: InstanceOf[Observations]
    # The radicle's length at each observation, or NaN where that is unreliable.
    radicle_lengths_mm: InstanceOf[np.ndarray]
    corrections: list[InstanceOf[Correction]]
    review_state: ReviewState
    rejected: bool
    taught: bool = False
    doubted_as_seed: bool = False

    @property
    def rejected_by_lesson(self) -> bool:
        return self.rejected and not self.corrections

    @property
    def first_place(self) -> complex:
        return complex(self.x, self.y)


class DishResult(DishSummary):
    """A dish with its frames. `candidates` are its seeds and what was rejected, by number."""

    seeds: Sequence[SeedResult]
    candidates: list[SeedResult]
    time_zero_s: float
    mm_per_px: float | None
    locator: InstanceOf[SeedLocator]

    @property
    def counted_seeds(self) -> Sequence[SeedResult]:
        return [seed for seed in self.seeds if not seed.excluded]

    @property
    def frames(self) -> list[DishFrame]:
        return self.locator.frames

    @property
    def last_good_frame(self) -> DishFrame:
        return next(dish_frame for dish_frame in reversed(self.frames) if not dish_frame.flaw)

    def hours_at(self, at_s: float) -> float:
        return round((at_s - self.time_zero_s) / HOUR_S, 4)

    def seed_at(self, first_place: complex) -> SeedResult | None:
        """The seed that a point in the dish's first good frame means."""
        index = self.locator.index_at(first_place)
        return None if index is None else self.candidates[index]

    def point_at(self, first_place: complex) -> SeedPoint:
        """A place in the dish's first good frame, in the form in which it is stored."""
        return SeedPoint(
            dish=self.name,
            frame=self.locator.first_frame,
            x=round(first_place.real, 1),
            y=round(first_place.imag, 1),
            seen_through_frame=self.locator.last_frame,
        )


class Results(Summary):
    """An experiment with its captures, which are keyed by frame id.

    `resown` gives, by cell, the first capture of new seeds. `dated` is false where frames were
    timed by their numbers, so that instants mean nothing.
    """

    experiment: InstanceOf[Experiment]
    dated: bool
    captures: dict[int, InstanceOf[Capture]]
    resown: dict[str, int]
    seedless: list[str]

    @property
    def dishes(self) -> list[DishResult]:
        """The dishes that the pictures show."""
        return [dish for dish in self.all_dishes if isinstance(dish, DishResult)]

    @property
    def last_capture(self) -> Capture | None:
        return next(reversed(self.captures.values()), None)

    def locate(self, point: SeedPoint) -> tuple[DishResult, complex] | None:
        """The dish that a stored point lies in, and its place in that dish's first good frame."""
        dishes = self.dishes
        index = find_dish([dish.locator for dish in dishes], point)
        return None if index is None else (dishes[index], dishes[index].locator.first_place(point))
