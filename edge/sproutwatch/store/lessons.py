"""Lessons, which correct a model for one species, and what each has made of the seeds' pictures."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, PositiveFloat

from sproutwatch.experiment import Experiment
from sproutwatch.store.database import Store
from sproutwatch.store.frames import checksum

# What a lesson adds to the two log-odds of the detection whose body is centred on `x`, `y`.
SHIFT = np.dtype(
    [("frame", "<i4"), ("x", "<i4"), ("y", "<i4"), ("seed", "<f4"), ("germinated", "<f4")]
)


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


class Adjustment(_Part):
    """A change to one log-odds: bound to `max_logit`, plus a weighted sum of the features."""

    weights: list[float]
    bias: float
    max_logit: PositiveFloat

    def shifts(self, features: np.ndarray, logits: np.ndarray) -> np.ndarray:
        bounded = logits.clip(-self.max_logit, self.max_logit)
        return bounded - logits + features @ np.array(self.weights) + self.bias


class Lesson(_Part):
    """What the `verdicts` of one experiment taught of "is it a seed?" and "has it germinated?".

    It holds only for the `model` and the `opinion` that it was fitted to. Of the reviewed seeds,
    `wrong_before` were called wrongly, and `wrong_after` by fits that had not seen them.
    """

    lesson_format: Literal[1] = 1
    species: str
    model: str
    opinion: str
    learnt_in: str
    verdicts: int
    wrong_before: int
    wrong_after: int
    seed: Adjustment | None
    germinated: Adjustment | None

    @property
    def id(self) -> str:
        return f"lesson-{checksum(self.model_dump_json().encode())[:8]}"


@dataclass(frozen=True)
class KeptLesson:
    """A lesson that a folder uses for the dishes of one `species`, which may be the blank one.

    It holds in `experiment`. With a species it also holds in those that reach `since_frame`, so
    that no other experiment that had ended is changed.
    """

    lesson: Lesson
    species: str
    experiment: str
    since_frame: int
    position: int | None = None

    def holds_in(self, experiment: Experiment) -> bool:
        is_later = experiment.last_frame is None or experiment.last_frame >= self.since_frame
        return experiment.id == self.experiment or (bool(self.species) and is_later)


def add_lesson(store: Store, kept: KeptLesson) -> None:
    store.insert("lessons", vars(kept) | {"lesson": kept.lesson.model_dump()})


def read_lessons(store: Store) -> list[KeptLesson]:
    """The lessons that have not been undone, oldest first."""
    return store.records(KeptLesson, "SELECT * FROM lessons WHERE NOT undone ORDER BY position")


def mark_undone(store: Store, kept: KeptLesson) -> None:
    store.execute("UPDATE lessons SET undone = 1 WHERE position = ?", kept.position)


def add_shifts(store: Store, lesson_id: str, frame: int, shifts: np.ndarray) -> None:
    row = {"lesson": lesson_id, "frame": frame, "shifts": shifts.astype(SHIFT).tobytes()}
    store.insert("lesson_shifts", row)


def read_shifts(store: Store, lesson_id: str, experiment: Experiment) -> np.ndarray:
    sql = """SELECT shifts FROM lesson_shifts
        WHERE lesson = ? AND frame >= ? AND frame <= coalesce(?, frame)"""
    rows = store.rows(sql, lesson_id, experiment.first_frame, experiment.last_frame)
    return np.frombuffer(b"".join(row["shifts"] for row in rows), SHIFT)


def shifts_version(store: Store) -> int:
    """A number that grows whenever shifts are added."""
    return store.value("SELECT coalesce(max(rowid), 0) FROM lesson_shifts")
