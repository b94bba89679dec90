"""Trying a lesson on verdicts that it was not fitted on."""

import math
from typing import NamedTuple

import numpy as np

from sproutwatch.learning.looks import shifts_of
from sproutwatch.learning.material import Material
from sproutwatch.results.builder import ResultsBuilder
from sproutwatch.results.lessons import AppliedLesson, species_key
from sproutwatch.results.model import Results, SeedResult
from sproutwatch.store.lessons import Lesson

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
    builder: ResultsBuilder, results: Results, material: Material, start: Lesson
) -> tuple[Score, Score]:
    """The scores of "is it a seed?" and of "has it germinated?", with `start` and with a new fit.

    Each find is called as the results would call it, by a fit that saw none of its pictures.
    """

    def calls(lessons: dict[str, Lesson]) -> dict[str, SeedResult]:
        shifts = []
        for find, lesson in lessons.items():
            looks = list(material.looks[find].values())
            features = np.array([material.features[look] for look in looks])
            shifts.append(shifts_of(lesson, looks, features))
        # All of them answer the same questions, so any can stand for the rest.
        applied = AppliedLesson(lesson, np.concatenate(shifts), results.experiment)
        tried = builder.results(results.experiment, {species_key(start.species): applied})
        return {seed.id: seed for dish in tried.dishes for seed in dish.candidates}

    ids = [one.id for one in material.finds]
    held_out: dict[str, Lesson] = {}
    for fold in range(min(_FOLDS, len(ids))):
        without = frozenset(ids[fold::_FOLDS])
        held_out |= dict.fromkeys(without, material.fit(start, without))
    both = calls(dict.fromkeys(ids, start)), calls(held_out)

    called = [one for one in material.finds if one.called]
    not_seeds = [
        frozenset(one.id for one in material.finds if one.is_seed == seeds[one.id].doubted_as_seed)
        for seeds in both
    ]
    onsets = [
        frozenset(one.id for one in called if not one.agrees_with(seeds[one.id].model_onset_frame))
        for seeds in both
    ]
    return Score(len(ids), *not_seeds), Score(len(called), *onsets)
