"""The one form that every labelled picture takes."""

from dataclasses import dataclass
from pathlib import Path

from sproutwatch.errors import SproutwatchError
from sproutwatch.vision.card import Task
from sproutwatch.vision.detections import Detections
from sproutwatch.vision.instances import Instance


@dataclass(frozen=True)
class Sample:
    """Pictures of one dish are near copies of each other, so `dish` keeps them together.

    Without `has_bodies`, the labels' body boxes merely repeat their whole boxes. A picture's time
    is `hours` since water contact where the labels state it, and otherwise its `frame` number.
    Labels for a measuring model have `instances`, one for each box.
    """

    image: Path
    labels: Detections
    dish: str
    has_bodies: bool = True
    frame: int | None = None
    hours: float | None = None
    synthetic: bool = False
    model_labelled: bool = False
    instances: list[Instance] | None = None


def task_of(samples: list[Sample]) -> Task:
    """What these labels teach or test."""
    outlined = {sample.instances is not None for sample in samples}
    if len(outlined) > 1:
        raise SproutwatchError("some labels are germination boxes and some masks; give one kind")
    return "measuring" if True in outlined else "germination"


def mask_classes(samples: list[Sample]) -> tuple[str, ...]:
    return tuple(sorted({one.name for sample in samples for one in sample.instances or []}))
