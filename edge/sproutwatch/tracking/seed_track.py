"""One seed through time."""

from array import array
from typing import NamedTuple

import numpy as np

from sproutwatch.germination.onset_signs import Evidence
from sproutwatch.tracking.registration import Pose
from sproutwatch.vision.detections import box_areas
from sproutwatch.vision.frame import DishDetections

_ROW = np.dtype(
    [
        ("frames", "f4"),
        ("logits", "f4"),
        ("radicle_px", "f4"),
        ("xyxy", "f4", 4),
        ("body_xyxy", "f4", 4),
        ("zoom", "f4"),
        ("clarity", "f4"),
        ("scores", "f4"),
    ]
)
_COLUMNS = _ROW.itemsize // 4
# Seeds creep as they swell and as the radicle pushes. A track moves this share of the way to each
# new place, which follows that and halves the box's trembling.
_FOLLOWING = 0.5
# One picture can deceive the model, and this many running seldom do.
_RECENT_FRAMES = 3
# The quickest seeds germinate in about this long. One first seen later is not its own control.
_CONTROL_H = 12


class Observations(NamedTuple):
    """A row for each frame that gave evidence on the seed. Pixels are the frame's.

    `zoom` is the model's pixels to one of those. `clarity` is how well that picture could show a
    first radicle, from 0 to 1. `scores` are the chances that it is a seed.
    """

    frames: np.ndarray
    logits: np.ndarray
    radicle_px: np.ndarray
    xyxy: np.ndarray
    body_xyxy: np.ndarray
    zoom: np.ndarray
    clarity: np.ndarray
    scores: np.ndarray

    @property
    def unclear(self) -> np.ndarray:
        """Where the model could not tell how long a root is, though it does give lengths."""
        doubted = np.isnan(self.radicle_px)
        return doubted & ~doubted.all()

    def evidence(self, hours: np.ndarray, baseline: bool = True) -> Evidence:
        """What an onset is found from. `hours` are the frames', from water contact.

        `baseline` means that the dish's pictures began in time. This seed may have been hidden.
        """
        reach_px = np.abs(self.xyxy - self.body_xyxy).max(axis=1)
        return Evidence(
            hours=hours,
            logits=self.logits.astype(float),
            radicle_px=self.radicle_px * self.zoom,
            reach_px=reach_px * self.zoom,
            clarity=self.clarity,
            control=baseline and bool(hours[0] <= _CONTROL_H),
        )


class SeedDetection(NamedTuple):
    """One detection, as a track takes it. `place` and `length_px` are in the dish's coordinates."""

    place: complex
    length_px: float
    score: float
    logit: float
    body_area: float
    row: list[float]


class SeedTrack:
    """The detections of one thing in a dish.

    `place` is in the dish's own coordinates. `born` and `seen` count the dish's good frames, and
    `seen_s` is the time of the latter. `length_px` and `score` are means over the track.
    """

    def __init__(self, place: complex, good_frame: int) -> None:
        self.place = self.first_place = place
        self.born = self.seen = good_frame
        self.seen_s = self.length_px = self.score = self.last_body_area = 0.0
        self._recent_logits: list[float] = []
        # Two weeks of a full rig make 80,000 rows, which as Python floats would take 30 MB.
        self._rows = array("f")

    def __len__(self) -> int:
        return len(self._rows) // _COLUMNS

    def observe(self, found: SeedDetection, good_frame: int, elapsed_s: float) -> None:
        self._rows.extend(found.row)
        self.place += _FOLLOWING * (found.place - self.place)
        self.length_px += (found.length_px - self.length_px) / len(self)
        self.score += (found.score - self.score) / len(self)
        self.seen, self.seen_s, self.last_body_area = good_frame, elapsed_s, found.body_area
        self._recent_logits = [*self._recent_logits, found.logit][-_RECENT_FRAMES:]

    def absorb(self, later: "SeedTrack") -> None:
        """Take over a track that turns out to be this seed, rolled to a new place."""
        self._rows.extend(later._rows)
        self.place, self.seen, self.seen_s = later.place, later.seen, later.seen_s
        self.last_body_area = later.last_body_area
        self._recent_logits = (self._recent_logits + later._recent_logits)[-_RECENT_FRAMES:]

    @property
    def last_logit(self) -> float:
        return self._recent_logits[-1]

    @property
    def recent_logit(self) -> float:
        """The least of the last few logits, or 0 if there are not that many yet."""
        return min(self._recent_logits) if len(self) >= _RECENT_FRAMES else 0

    def observations(self) -> Observations:
        rows = np.array(self._rows, np.float32).view(_ROW)
        columns = {name: rows[name] for name in Observations._fields}
        return Observations(**columns | {"frames": rows["frames"].astype(int)})


def seed_detections(
    frame: int, detected: DishDetections, pose: Pose, clarity: float
) -> list[SeedDetection]:
    """One for each detection in a picture of a dish that lies at `pose`."""
    seeds = detected.seeds
    rows = np.empty(len(seeds), _ROW)
    rows["frames"], rows["zoom"], rows["clarity"] = frame, detected.zoom, clarity
    rows["logits"] = detected.logits
    for name in ("radicle_px", "xyxy", "body_xyxy", "scores"):
        rows[name] = getattr(seeds, name)
    columns = (
        pose.to_dish(detected.places),
        detected.lengths_px(pose.scale),
        seeds.scores,
        detected.logits,
        box_areas(seeds.body_xyxy),
        rows.view(np.float32).reshape(-1, _COLUMNS),
    )
    return [SeedDetection(*values) for values in zip(*(c.tolist() for c in columns), strict=True)]
