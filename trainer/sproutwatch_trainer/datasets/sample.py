"""The one form that every labelled picture takes."""

from dataclasses import dataclass
from pathlib import Path

from sproutwatch.detections import Detections


@dataclass(frozen=True)
class Sample:
    """Pictures of one dish are near copies of each other, so `dish` keeps them together."""

    image: Path
    labels: Detections
    dish: str
