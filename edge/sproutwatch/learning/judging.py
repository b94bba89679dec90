"""Putting lessons to the pictures that they have not judged yet."""

import math
import time
from collections.abc import Callable
from functools import cache, partial

from sproutwatch.learning.looks import Progress, features_by_frame, looks_at, shifts_of
from sproutwatch.results.builder import load_results
from sproutwatch.results.lessons import AppliedLesson, dishes_of, lessons_in_force
from sproutwatch.results.model import Results
from sproutwatch.store.database import Store
from sproutwatch.store.lessons import Lesson, add_shifts, read_shifts
from sproutwatch.vision.opinion import SecondOpinion

# Gives the second opinion, which is loaded only if there is something to ask it.
OpinionSource = Callable[[], SecondOpinion]


def silent(_task: str, _done: int, _total: int) -> None:
    """The `Progress` that tells nobody."""


def judge_pictures(
    store: Store,
    results: Results,
    species: str,
    lesson: Lesson,
    opinion: OpinionSource,
    progress: Progress = silent,
    until_s: float = math.inf,
) -> int:
    """Store the shifts that the dishes of a species lack, and return in how many pictures.

    It stops after the picture in which the monotonic clock passes `until_s`, and loses nothing.
    """
    tracks = [seen for dish in dishes_of(results, species) for seen in dish.locator.observations]
    experiment, pictures = results.experiment, 0
    while True:
        applied = AppliedLesson(lesson, read_shifts(store, lesson.id, experiment), experiment)
        looks = [look for seen in tracks for look in looks_at(seen, applied.unjudged(seen))]
        looks = [look for look in looks if not results.captures[look.frame].frame.pruned]
        if not looks or opinion().id != lesson.opinion:
            return pictures
        before, on_picture = pictures, partial(progress, "Judging the seeds again")
        for own, features in features_by_frame(store, results, looks, opinion(), on_picture):
            add_shifts(store, lesson.id, own[0].frame, shifts_of(lesson, own, features))
            pictures += 1
            if time.monotonic() > until_s:
                return pictures
        if pictures == before:  # what is left cannot be read
            return pictures


def apply_lessons(
    store: Store, results: Results, opinion: OpinionSource, until_s: float = math.inf
) -> bool:
    """Let each lesson in force judge what it has not. Returns whether `results` are now stale."""
    pictures = [
        judge_pictures(store, results, species, kept.lesson, opinion, until_s=until_s)
        for species, kept in lessons_in_force(store, results.experiment).items()
        if results.models == (kept.lesson.model,)
    ]
    return any(pictures)


def with_lessons(store: Store, results: Results, opinion: OpinionSource = SecondOpinion) -> Results:
    """The results once every lesson in force has judged their pictures."""
    if not apply_lessons(store, results, cache(opinion)):
        return results
    return load_results(store, results.experiment, results.run)
