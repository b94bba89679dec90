"""The one form that every labelled picture takes."""

from dataclasses import dataclass
from pathlib import Path

from sproutwatch.detections import Detections


@dataclass(frozen=True)
class Sample:
    """Pictures of one dish are near copies of each other, so `dish` keeps them together.

    Without `has_bodies`, the labels' body boxes merely repeat their whole boxes. A picture's time
    is `hours` since water contact where the labels state it, and otherwise its `frame` number.
    """

    image: Path
    labels: Detections
    dish: str
    has_bodies: bool = True
    frame: int | None = None
    hours: float | None = None
    synthetic: bool = False
    model_labelled: bool = False
