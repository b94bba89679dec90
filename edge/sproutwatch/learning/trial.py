"""Trying a lesson on verdicts that it was not fitted on."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sproutwatch.learning.looks import shifts_of
from sproutwatch.learning.material import Material
from sproutwatch.results.lessons import AppliedLesson, species_key
from sproutwatch.results.model import Results
from sproutwatch.store.lessons import Lesson

# Gives an experiment's latest results: with the lessons in force, or else with those passed.
Derive = Callable[[dict[str, AppliedLesson] | None], Results]

_FOLDS = 10
# One call more that is right is too often luck.
_MIN_GAIN = 2


class Score(NamedTuple):
    """The reviewed finds that one question was put to, and those that were answered wrongly."""

    asked: int
    wrong_before: frozenset[str]
    wrong_after: frozenset[str]

    @property
    def is_better(self) -> bool:
        """By more than the standard error of a fair coin for each answer that changed."""
        gain = len(self.wrong_before) - len(self.wrong_after)
        return gain >= _MIN_GAIN and gain > math.sqrt(len(self.wrong_before ^ self.wrong_after))


def cross_validate(
    derive: Derive, results: Results, material: Material, start: Lesson
) -> tuple[Score, Score]:
    """The scores of "is it a seed?" and of "has it germinated?", with `start` and with a new fit.

    Each find is called as the results would call it, by a fit that saw none of its pictures.
    """
    ids = [one.id for one in material.finds]
    held_out: dict[str, Lesson] = {}
    for fold in range(min(_FOLDS, len(ids))):
        without = frozenset(ids[fold::_FOLDS])
        held_out |= dict.fromkeys(without, material.fit(start, without))
    before = _wrong_finds(derive, results, material, dict.fromkeys(ids, start))
    after = _wrong_finds(derive, results, material, held_out)
    called = sum(one.called for one in material.finds)
    return Score(len(ids), before[0], after[0]), Score(called, before[1], after[1])


def _wrong_finds(
    derive: Derive, results: Results, material: Material, lessons: dict[str, Lesson]
) -> tuple[frozenset[str], frozenset[str]]:
    """For each of the two questions, the finds that are called wrongly, each by its own lesson."""
    shifts = []
    for find, lesson in lessons.items():
        looks = list(material.looks[find].values())
        features = np.array([material.features[look] for look in looks])
        shifts.append(shifts_of(lesson, looks, features))
    # The lessons all answer the same questions, so the last can stand for the rest.
    applied = AppliedLesson(lesson, np.concatenate(shifts), results.experiment)
    tried = derive({species_key(lesson.species): applied})
    seeds = {seed.id: seed for dish in tried.dishes for seed in dish.candidates}
    # A picture that has come in meanwhile may have shown a find to be a passing glint.
    pairs = [(one, seeds[one.id]) for one in material.finds if one.id in seeds]
    return (
        frozenset(one.id for one, seed in pairs if one.is_seed == seed.doubted_as_seed),
        frozenset(
            one.id
            for one, seed in pairs
            if one.called and not one.agrees_with(seed.model_onset_frame)
        ),
    )
