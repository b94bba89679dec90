"""Seeds' evidence through time, as the rig would gather it, beside their true onsets."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from sproutwatch.analysis.inference import detect_file
from sproutwatch.experiment import Layout
from sproutwatch.germination.onset_signs import Evidence
from sproutwatch.tracking.dish_tracker import DishTracker
from sproutwatch.tracking.registration import pair_up
from sproutwatch.util.times import HOUR_S
from sproutwatch.vision.frame import FrameDetections
from sproutwatch.vision.model import Model
from sproutwatch_trainer.calibration.time_lapses import TimeLapse, frame_path

_SAME_SEED_PX = 12


class Course(NamedTuple):
    """One seed's evidence, and its true onset: infinite if it never germinates."""

    evidence: Evidence
    onset_h: float

    @property
    def first_germinated(self) -> int:
        """The first observation with a radicle, or their number if none has one."""
        return int(np.searchsorted(self.evidence.hours, self.onset_h))


def detect_time_lapse(folder: Path, truth: TimeLapse, model: Model) -> list[FrameDetections]:
    paths = [frame_path(folder, index) for index in range(len(truth.hours))]
    return [detect_file(path.read_bytes(), path.name, model, Layout()) for path in paths]


def follow_seeds(frames: list[FrameDetections], truth: TimeLapse) -> list[Course]:
    """The courses of the sown seeds that the tracker finds."""
    tracker, hours = DishTracker(), np.array(truth.hours)
    for index, detections in enumerate(frames):
        tracker.update(index, hours[index] * HOUR_S, detections)
    found = [(d, seed) for d in tracker.dishes.values() for seed in d.seed_tracker.seeds]
    places = np.array([dish.first_place(seed) for dish, seed in found])
    pairs = pair_up(np.array(truth.places_xy) @ (1, 1j), places, _SAME_SEED_PX)
    courses = []
    for index, onset_h in zip(pairs.tolist(), truth.onsets_h, strict=True):
        if index >= 0:
            seen = found[index][1].observations()
            courses.append(Course(seen.evidence(hours[seen.frames]), onset_h or np.inf))
    return courses
