"""One seed through time."""

from array import array
from typing import NamedTuple

import numpy as np

from sproutwatch.vision.frame import DishDetections

_COLUMNS = 11


class Observations(NamedTuple):
    """A row for each frame that gave evidence on the seed. Pixels are the frame's."""

    frames: np.ndarray
    logits: np.ndarray
    radicle_px: np.ndarray
    xyxy: np.ndarray
    body_xyxy: np.ndarray

    @property
    def unclear(self) -> np.ndarray:
        """Where the model could not tell how long a root is, though it does give lengths."""
        doubted = np.isnan(self.radicle_px)
        return doubted & ~doubted.all()


class SeedTrack:
    """`place` is in the dish's own coordinates; `born` and `seen` count the dish's good looks."""

    def __init__(self, place: complex, good_frame: int) -> None:
        self.place = self.first_place = place
        self.born = self.seen = good_frame
        # Two weeks of a full rig make 80,000 rows, which as Python floats would take 30 MB.
        self._rows = array("f")

    def __len__(self) -> int:
        return len(self._rows) // _COLUMNS

    def observe(self, row: list[float], place: complex, good_frame: int) -> None:
        self._rows.extend(row)
        # Seeds creep as they swell and as the radicle pushes, so the place follows them.
        self.place += (place - self.place) / 2
        self.seen = good_frame

    def absorb(self, later: "SeedTrack") -> None:
        """Take over a track that turns out to be this seed, rolled to a new place."""
        self._rows.extend(later._rows)
        self.place, self.seen = later.place, later.seen

    @property
    def last_logit(self) -> float:
        return self._rows[1 - _COLUMNS]

    @property
    def last_body_area(self) -> float:
        left, top, right, bottom = self._rows[-4:]
        return (right - left) * (bottom - top)

    @property
    def recent_logit(self) -> float:
        return min(self._rows[1 - 3 * _COLUMNS :: _COLUMNS] if len(self) >= 3 else [0])

    def observations(self) -> Observations:
        rows = np.array(self._rows, np.float32).reshape(-1, _COLUMNS)
        return Observations(
            rows[:, 0].astype(int), rows[:, 1], rows[:, 2], rows[:, 3:7], rows[:, 7:]
        )


def observation_rows(frame: int, detected: DishDetections) -> list[list[float]]:
    seeds = detected.seeds
    columns = [np.full(len(seeds), frame), detected.logits, seeds.radicle_px]
    return np.column_stack([*columns, seeds.xyxy, seeds.body_xyxy]).tolist()
