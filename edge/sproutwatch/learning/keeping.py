"""Putting a lesson in force, taking it back, and carrying it to another folder."""

from collections import defaultdict
from pathlib import Path

import numpy as np
from pydantic import ValidationError

from sproutwatch.errors import SproutwatchError
from sproutwatch.experiment import Experiment
from sproutwatch.learning.judging import OpinionSource, judge_pictures, silent
from sproutwatch.learning.looks import Progress
from sproutwatch.results.builder import load_results
from sproutwatch.results.lessons import describe_species, dishes_of, lessons_in_force, species_key
from sproutwatch.results.model import Results
from sproutwatch.store.database import Store
from sproutwatch.store.experiments import (
    latest_experiment,
    list_experiments,
    read_designs,
    update_experiment,
)
from sproutwatch.store.frames import next_frame_id
from sproutwatch.store.lessons import KeptLesson, Lesson, add_lesson, mark_undone, read_lessons
from sproutwatch.store.state import Folder
from sproutwatch.util.files import write_atomically
from sproutwatch.vision.close_ups import CLOSE_UP_PX


def keep_lesson(
    store: Store, lesson: Lesson, species: str, experiment: Experiment | None
) -> KeptLesson:
    """Put a lesson in force in `experiment`, in one that is running, and in those to come."""
    with store.transaction():
        latest = latest_experiment(store)
        since_frame = latest.first_frame if latest and latest.running else next_frame_id(store)
        kept = KeptLesson(lesson, species, experiment.id if experiment else "", since_frame)
        add_lesson(store, kept)
        _announce(store, kept)
    return kept


def find_lesson(store: Store, lesson_id: str | None) -> KeptLesson:
    """The lesson of this id; with none, the latest."""
    found = [kept for kept in read_lessons(store) if lesson_id in (None, kept.lesson.id)]
    if not found:
        named = f" {lesson_id}; `learn list` shows their ids" if lesson_id else ""
        raise SproutwatchError(f"{store.folder} has no lesson{named}")
    return found[-1]


def undo_lesson(store: Store, lesson_id: str | None = None) -> KeptLesson:
    """Take a lesson back wherever it holds. The one before it, if any, is in force again."""
    with store.transaction():
        kept = find_lesson(store, lesson_id)
        mark_undone(store, kept)
        _announce(store, kept)
    return kept


def _announce(store: Store, kept: KeptLesson) -> None:
    for experiment in filter(kept.holds_in, list_experiments(store)):
        update_experiment(store, experiment.id)


def describe_lessons(store: Store) -> list[tuple[str | int, ...]]:
    """A row for each lesson: its id, species, origin and trial, and where it is in force."""
    lessons = read_lessons(store)
    places = defaultdict(list)
    for experiment in list_experiments(store):
        for kept in lessons_in_force(store, experiment).values():
            if kept.experiment == experiment.id or _names_species(store, experiment, kept.species):
                places[kept.position].append(experiment.id)
    if not Folder.read(store).recording:
        for kept in {species_key(one.species): one for one in lessons if one.species}.values():
            places[kept.position].append("experiments to come")
    return [
        (
            *(kept.lesson.id, describe_species(kept.species), kept.lesson.learnt_in),
            *(kept.lesson.verdicts, kept.lesson.wrong_before, kept.lesson.wrong_after),
            ", ".join(places[kept.position]) or "replaced",
        )
        for kept in lessons
    ]


def _names_species(store: Store, experiment: Experiment, species: str) -> bool:
    designs = read_designs(store, experiment.id).values()
    return any(species_key(design.species) == species_key(species) for design in designs)


def write_lesson_file(path: Path, lesson: Lesson) -> None:
    if path.suffix != ".json":
        raise SproutwatchError(f"a lesson's file must end in .json, not {path.name}")
    write_atomically(path, lesson.model_dump_json().encode())


def read_lesson_file(path: Path) -> Lesson:
    try:
        return Lesson.model_validate_json(path.read_bytes())
    except ValidationError:
        raise SproutwatchError(f"{path} is not a lesson that `learn save` wrote") from None


def adopt_lesson(
    store: Store,
    lesson: Lesson,
    species: str | None,
    opinion: OpinionSource,
    progress: Progress = silent,
) -> KeptLesson:
    """Use a lesson from elsewhere. On a rig it changes no experiment that has ended."""
    _check_opinion(lesson, opinion)
    latest, is_recording = latest_experiment(store), Folder.read(store).recording
    if latest is None or not (latest.running or is_recording):
        if not (species := species or lesson.species):
            raise SproutwatchError("the lesson names no species to keep it for; give --species")
        return keep_lesson(store, lesson, species, None)
    results = load_results(store, latest)
    if results.models not in ((), (lesson.model,)):
        raise SproutwatchError(
            f"the lesson corrects the model {lesson.model}, and these results are by "
            f"{' and '.join(results.models)}"
        )
    if species is None:
        unnamed = is_recording and not any(dish.species for dish in results.dishes)
        species = "" if unnamed else lesson.species
    if is_recording or not species:
        _check_has_dishes(results, species)
    judge_pictures(store, results, species, lesson, opinion, progress)
    return keep_lesson(store, lesson, species, latest)


def _check_opinion(lesson: Lesson, opinion: OpinionSource) -> None:
    if lesson.opinion != opinion().id:
        raise SproutwatchError(
            f"the lesson was learnt with {lesson.opinion}, and this Sproutwatch has "
            f"{opinion().id}; learn it again from its verdicts"
        )
    count = opinion().ask([np.zeros((CLOSE_UP_PX, CLOSE_UP_PX, 3), np.uint8)]).features.shape[1]
    if any(len(part.weights) != count for part in (lesson.seed, lesson.germinated) if part):
        raise SproutwatchError(f"the lesson is damaged: it should have {count} weights")


def _check_has_dishes(results: Results, species: str) -> None:
    if not dishes_of(results, species):
        there = sorted({describe_species(dish.species) for dish in results.dishes})
        raise SproutwatchError(
            f"no dish is of {describe_species(species)}; say with --species which the lesson is "
            f"for: {', '.join(there)}"
        )
