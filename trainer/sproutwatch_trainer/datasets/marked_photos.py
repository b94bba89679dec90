"""Real photos in which each seed is marked by a point: quick to label, and enough to learn from.

The folder holds `pictures.csv` (image, seed_length_px) and `labels.csv` (image, x, y, label).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

import numpy as np

from sproutwatch.errors import SproutwatchError
from sproutwatch.util.images import read_rgb
from sproutwatch.util.tables import read_table

_GERMINATED = {"ungerminated": 0.0, "germinated": 1.0, "unsure": np.nan}


@dataclass(frozen=True)
class MarkedPhoto:
    """`germinated` is 0 or 1 for each of `centres_xy`, or NaN where the label is unsure."""

    rgb: np.ndarray
    seed_length_px: float
    centres_xy: np.ndarray
    germinated: np.ndarray

    def away_px(self, places_xy: np.ndarray) -> np.ndarray:
        """From each place to each seed."""
        return np.linalg.norm(places_xy[:, None] - self.centres_xy, axis=2)


def load_marked_photos(folder: Path, without: Sequence[str] = ()) -> list[MarkedPhoto]:
    """All but those whose names match a pattern in `without`."""
    pictures = _rows(folder / "pictures.csv", ("image", "seed_length_px"))
    labels = _rows(folder / "labels.csv", ("image", "x", "y", "label"))
    for pattern in without:
        if not any(fnmatch(name, pattern) for name, _ in pictures):
            raise SproutwatchError(f"--without {pattern} matches no picture in {folder}")
    photos = []
    for name, length_px in pictures:
        if any(fnmatch(name, pattern) for pattern in without):
            continue
        try:
            own = [
                (float(x), float(y), _GERMINATED[of.lower()])
                for at, x, y, of in labels
                if at == name
            ]
            marks = np.array(own).reshape(-1, 3)
            photos.append(
                MarkedPhoto(read_rgb(folder / name), float(length_px), marks[:, :2], marks[:, 2])
            )
        except (KeyError, ValueError) as error:
            raise SproutwatchError(
                f"a label of {name} is not a number or one of {', '.join(_GERMINATED)}: {error}"
            ) from None
    return photos


def _rows(path: Path, names: tuple[str, ...]) -> list[list[str]]:
    table = read_table(path, names)
    columns = [column for name in names if (column := table.column(name)) is not None]
    if len(columns) < len(names):
        raise SproutwatchError(f"{path} needs the columns {', '.join(names)}")
    return [[row.cells[column] for column in columns] for row in table.rows]
