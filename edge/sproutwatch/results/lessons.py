"""Lessons as the results use them: stored shifts, added to the evidence of the tracked seeds.

Judging every seed in every picture would take a rig hours. So a lesson judges a seed every few
hours, and in every picture round a change of class. In between, its shifts are interpolated.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from sproutwatch.experiment import Experiment
from sproutwatch.germination.caveats import Caveat
from sproutwatch.results.model import DishResult, Results, SeedResult
from sproutwatch.results.summary import LessonSummary
from sproutwatch.store.database import Store
from sproutwatch.store.lessons import KeptLesson, Lesson, read_lessons, read_shifts
from sproutwatch.tracking.seed_track import Observations
from sproutwatch.util.times import HOUR_S
from sproutwatch.vision.detections import chances, log_odds

# An onset this far off still counts as right, and no radicle comes and goes in the time.
_JUDGED_EVERY_H = 4
# A damaged picture or two must not cost a seed its lesson. With more missing, the step from
# pictures that were judged to those that were not could pass for an onset.
_MIN_JUDGED_SHARE = 0.9


class Taught(NamedTuple):
    """A seed's observations after a lesson, and the chance that it is a seed if that was taught."""

    seen: Observations
    judged: bool = False
    seed_chance: float | None = None


def with_lesson(seed: SeedResult, taught: Taught) -> SeedResult:
    """The seed with its lesson's word on whether it is one, which any verdict outranks."""
    if not taught.judged:
        return seed
    changes: dict[str, object] = {"taught": True}
    if taught.seed_chance is not None and taught.seed_chance < 0.5:
        changes["doubted_as_seed"] = True
        if not seed.corrections:
            confidence = round(1 - taught.seed_chance, 3)
            changes |= {"rejected": True, "counted_h": None, "confidence": confidence}
    return seed.model_copy(update=changes)


class AppliedLesson:
    """A lesson with its `shifts` in one experiment."""

    def __init__(self, lesson: Lesson, shifts: np.ndarray, experiment: Experiment) -> None:
        self.lesson, self._experiment = lesson, experiment
        keys = _keys(shifts["frame"], shifts["x"], shifts["y"])
        self._keys, first_rows = np.unique(keys, return_index=True)
        self._shifts = shifts[first_rows]

    def teach(self, seen: Observations) -> Taught:
        judged, shifts = self._look_up(seen)
        if not judged.any() or judged[_regular(seen, self._experiment)].mean() < _MIN_JUDGED_SHARE:
            return Taught(seen)
        logits = seen.logits + np.interp(seen.frames, shifts["frame"], shifts["germinated"])
        seed_shifts = np.interp(seen.frames, shifts["frame"], shifts["seed"])
        scores = chances(log_odds(seen.scores) + seed_shifts)
        seed_chance = float(scores[judged].mean()) if self.lesson.seed else None
        return Taught(seen._replace(logits=logits, scores=scores), True, seed_chance)

    def unjudged(self, seen: Observations) -> np.ndarray:
        """The observations to judge next. Ask again once they are: there may then be more."""
        judged, _ = self._look_up(seen)
        wanted, taught = routine_rows(seen, self._experiment), self.teach(seen)
        if taught.judged and self.lesson.germinated:
            changes = np.flatnonzero(np.diff(taught.seen.logits >= 0))
            # Each stretch begins with an observation that has been judged.
            stretches = np.cumsum(judged)
            wanted |= np.isin(stretches, stretches[changes])
        return np.flatnonzero(wanted & ~judged)

    def _look_up(self, seen: Observations) -> tuple[np.ndarray, np.ndarray]:
        """Whether each observation has been judged, and the shifts of those that have."""
        keys = _keys(seen.frames, *body_centres_xy(seen).round().T)
        rows = np.searchsorted(self._keys, keys)
        judged = np.searchsorted(self._keys, keys, side="right") > rows
        return judged, self._shifts[rows[judged]]


def stride_frames(experiment: Experiment) -> int:
    return max(int(_JUDGED_EVERY_H * HOUR_S / experiment.interval_s), 1)


def routine_rows(seen: Observations, experiment: Experiment) -> np.ndarray:
    """Whether each observation is one that a lesson judges whatever it shows."""
    routine = _regular(seen, experiment)
    routine[-1:] |= not experiment.running
    return routine


def _regular(seen: Observations, experiment: Experiment) -> np.ndarray:
    return np.diff(seen.frames // stride_frames(experiment), prepend=-1) > 0


def body_centres_xy(seen: Observations) -> np.ndarray:
    return (seen.body_xyxy[:, :2] + seen.body_xyxy[:, 2:]) / 2


def _keys(frames: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """One number for a detection, by its frame and its pixel."""
    return (frames.astype(np.int64) * 2**18 + x.astype(np.int64)) * 2**18 + y.astype(np.int64)


def species_key(species: str) -> str:
    """The same for names that differ only in capitals and spaces."""
    return " ".join(species.casefold().split())


def lessons_in_force(store: Store, experiment: Experiment) -> dict[str, KeptLesson]:
    """By `species_key`, the latest lesson that holds in the experiment."""
    kept = read_lessons(store)
    return {species_key(one.species): one for one in kept if one.holds_in(experiment)}


def load_lessons(
    store: Store, experiment: Experiment, models: Sequence[str]
) -> dict[str, AppliedLesson]:
    """By `species_key`, the lessons in force that were fitted to the one model of an analysis."""
    return {
        key: AppliedLesson(kept.lesson, read_shifts(store, kept.lesson.id, experiment), experiment)
        for key, kept in lessons_in_force(store, experiment).items()
        if [kept.lesson.model] == list(models)
    }


def dishes_of(results: Results, species: str) -> list[DishResult]:
    return [dish for dish in results.dishes if species_key(dish.species) == species_key(species)]


def summarise_lessons(
    results: Results, lessons: Mapping[str, AppliedLesson]
) -> Iterator[LessonSummary]:
    for key, applied in lessons.items():
        if dishes := [dish for dish in dishes_of(results, key) if dish.lesson]:
            finds = [find for dish in dishes for find in dish.candidates]
            yield LessonSummary(
                **applied.lesson.model_dump(include=set(LessonSummary.model_fields)),
                id=applied.lesson.id,
                rejected=sum(find.rejected_by_lesson for find in finds),
            )


def lesson_notes(results: Results, in_force: Mapping[str, KeptLesson]) -> Iterator[Caveat]:
    """Where a lesson that is in force does not do what a reader would take it to."""
    for key, kept in in_force.items():
        dishes, cause = dishes_of(results, key), ""
        seeds = [seed for dish in dishes for seed in dish.seeds if len(seed.observations.frames)]
        if not dishes and kept.experiment == results.experiment_id:
            cause = f"no dish is of {describe_species(kept.species)}"
        elif dishes and results.models != (kept.lesson.model,):
            cause = f"it corrects only the model {kept.lesson.model}. Learn again from the verdicts"
        elif waiting := sum(not seed.taught for seed in seeds):
            cause = (
                f"it has not judged the pictures of {waiting} seeds. That may be under way, "
                "or the pictures or its second opinion are gone"
            )
        if cause:
            yield Caveat("lesson_unused", f"Calls were made without {kept.lesson.id}: {cause}.")


def describe_species(species: str) -> str:
    return species or "unnamed species"
