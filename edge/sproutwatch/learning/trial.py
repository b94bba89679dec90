"""Fitting a lesson, and trying it on verdicts that it was not fitted on."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from sproutwatch.learning.fitting import Example, fit_adjustment
from sproutwatch.learning.looks import Look, Progress, features_by_frame, looks_at, shifts_of
from sproutwatch.learning.verdicts import Reviewed
from sproutwatch.results.builder import ResultsBuilder
from sproutwatch.results.lessons import AppliedLesson, dishes_of, routine_rows, species_key
from sproutwatch.results.model import Results, SeedResult
from sproutwatch.store.lessons import Lesson
from sproutwatch.vision.opinion import SecondOpinion

_FOLDS = 10
# One call more that is right is too often luck.
_MIN_GAIN = 2
# Review shows the doubtful finds, of which most may be no seeds. So that a lesson knows what the
# others look like, it takes this many of those that the model is surest of for seeds.
_SURE_SEEDS, _PICTURES_A_SURE_SEED = 30, 2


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


@dataclass(frozen=True)
class Material:
    """The reviewed `finds` whose pictures could be read, their looks by row, and the examples."""

    finds: list[Reviewed]
    looks: dict[str, dict[int, Look]]
    features: dict[Look, np.ndarray]
    seed_examples: list[Example]
    germinated_examples: list[Example]

    def fit(self, start: Lesson, without: frozenset[str] = frozenset()) -> Lesson:
        """`start` as these examples change it, `without` those of some finds."""
        seed = [one for one in self.seed_examples if one.find not in without]
        germinated = [one for one in self.germinated_examples if one.find not in without]
        fitted = {
            "seed": fit_adjustment(seed, start.seed),
            "germinated": fit_adjustment(germinated, start.germinated),
        }
        return start.model_copy(update=fitted)


def gather(
    builder: ResultsBuilder,
    results: Results,
    species: str,
    reviewed: list[Reviewed],
    opinion: SecondOpinion,
    progress: Progress,
) -> Material:
    """Ask the second opinion about the reviewed finds, and label what it says."""
    wanted = {}
    for one in reviewed:
        rows = one.wanted_rows(results)
        wanted[one.id] = dict(zip(rows.tolist(), looks_at(one.seen, rows), strict=True))
    sure = list(_sure_looks(results, species))
    asked = [*(look for own in wanted.values() for look in own.values()), *sure]
    on_picture = partial(progress, "Looking at the reviewed seeds")
    features: dict[Look, np.ndarray] = {}
    for own, found in features_by_frame(builder.store, results, asked, opinion, on_picture):
        features.update(zip(own, found, strict=True))
    looks = {
        find: {row: look for row, look in own.items() if look in features}
        for find, own in wanted.items()
    }
    finds = [one for one in reviewed if len(looks[one.id]) > len(wanted[one.id]) / 2]

    def examples(labels_of: Callable[..., dict[int, bool]], logit: str) -> Iterator[Example]:
        for one in finds:
            labels = labels_of(one, np.array(list(looks[one.id])))
            alike = Counter(labels.values())
            for row, label in labels.items():
                # Pictures of one seed repeat each other, and together count as one of each class.
                look, weight = looks[one.id][row], 1 / alike[label]
                yield Example(one.id, features[look], getattr(look, logit), label, weight)

    of_seeds = list(examples(Reviewed.seed_labels, "seed_logit"))
    of_seeds += [Example("", features[s], s.seed_logit, True, 1) for s in sure if s in features]
    of_radicles = list(examples(Reviewed.germinated_labels, "germinated_logit"))
    return Material(finds, looks, features, of_seeds, of_radicles)


def _sure_looks(results: Results, species: str) -> Iterator[Look]:
    """Looks at seeds from the surer half of those that nobody has reviewed."""
    tracks = [
        dish.locator.observations[seed.number - 1]
        for dish in dishes_of(results, species)
        for seed in dish.seeds
        if not seed.corrections
    ]
    tracks.sort(key=lambda seen: -seen.scores.mean())
    surer = tracks[: math.ceil(len(tracks) / 2)]
    rng = np.random.default_rng(0)
    for index in rng.permutation(len(surer))[:_SURE_SEEDS]:
        rows = np.flatnonzero(routine_rows(surer[index], results.experiment))
        yield from looks_at(surer[index], rng.permutation(rows)[:_PICTURES_A_SURE_SEED])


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
