"""Germination over time, as the labels have it and as a rig would have reported it."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from sproutwatch.experiment import Layout
from sproutwatch.germination.counting import count_on_grid
from sproutwatch.germination.indices import SCALAR_INDEX_NAMES, compute_indices
from sproutwatch.germination.onsets import find_onset
from sproutwatch.germination.recounting import compare_intervals
from sproutwatch.tracking.dish_tracker import DishTracker
from sproutwatch.util.images import read_rgb
from sproutwatch.util.times import HOUR_S
from sproutwatch.vision.finder import find_as_it_is
from sproutwatch.vision.frame import DishDetections, FrameDetections, detect_frame
from sproutwatch.vision.model import Model
from sproutwatch.vision.quality import measure_quality
from sproutwatch.vision.rims import Rim
from sproutwatch_trainer.datasets.sample import Sample
from sproutwatch_trainer.progress import tracked

_MIN_FRAMES = 4
_ONE_DISH = Layout(grid=(1, 1))

Frame = tuple[float, Sample]


@dataclass(frozen=True)
class Course:
    seeds: int
    onsets_h: list[float]


@dataclass(frozen=True)
class DishCourses:
    dish: str
    hours: np.ndarray
    true: Course
    predicted: Course

    @property
    def longest_gap_h(self) -> float:
        return float(np.diff(self.hours).max())


@dataclass(frozen=True)
class IndexErrors:
    """Relative errors in percent: the model's, and those of counting every so many hours."""

    index: str
    true: float | None
    predicted: float | None
    model_percent: float | None
    counting_percent: dict[float, float | None]


@dataclass(frozen=True)
class Curves:
    """All dishes pooled, as in the paper, on a grid of `every_h`."""

    dishes: list[DishCourses]
    every_h: float

    @property
    def until_h(self) -> float:
        last_h = max(dish.hours[-1] for dish in self.dishes)
        return float(np.ceil(last_h / self.every_h - 1e-6) * self.every_h)

    def counts(self, predicted: bool) -> tuple[np.ndarray, np.ndarray, int]:
        """Times, seeds newly germinated at each, and the number of seeds."""
        courses = [dish.predicted if predicted else dish.true for dish in self.dishes]
        onsets_h = [onset_h for course in courses for onset_h in course.onsets_h]
        seeds = sum(course.seeds for course in courses)
        return *count_on_grid(onsets_h, self.every_h, self.until_h), seeds

    def counting_ends_h(self) -> dict[float, float]:
        """For each of the paper's intervals that fits the grid, the time of its last count."""
        return {effect.every: effect.until for effect in compare_intervals(*self.counts(False))}

    def index_errors(self) -> list[IndexErrors]:
        true, predicted = (compute_indices(*self.counts(side)) for side in (False, True))
        counting: dict[str, dict[float, float | None]] = defaultdict(dict)
        for effect in compare_intervals(*self.counts(False)):
            counting[effect.index][effect.every] = effect.difference_percent
        return [
            _errors(name, true[name], predicted[name], counting[name])
            for name in SCALAR_INDEX_NAMES
        ]


def follow_dishes(model: Model, samples: list[Sample], interval_h: float | None) -> Curves | None:
    """None unless some dish is a time-lapse whose times are known."""
    series = _time_lapses(samples, interval_h)
    dishes = [
        DishCourses(
            dish,
            np.array([hours for hours, _ in frames]),
            _true_course(frames),
            _predicted_course(frames, model),
        )
        for dish, frames in tracked(series.items(), "following seeds")
    ]
    if not dishes:
        return None
    steps_h = np.concatenate([np.diff(dish.hours) for dish in dishes])
    return Curves(dishes, interval_h or max(round(np.median(steps_h) * 60), 1) / 60)


def _time_lapses(samples: list[Sample], interval_h: float | None) -> dict[str, list[Frame]]:
    first = 0 if any(sample.frame == 0 for sample in samples) else 1
    series = defaultdict(list)
    for sample in samples:
        if sample.hours is not None:
            series[sample.dish].append((sample.hours, sample))
        elif interval_h and sample.frame is not None:
            series[sample.dish].append(((sample.frame - first) * interval_h, sample))
    return {
        dish: sorted(frames, key=lambda frame: frame[0])
        for dish, frames in series.items()
        if len({hours for hours, _ in frames}) == len(frames) >= _MIN_FRAMES
    }


def _true_course(frames: list[Frame]) -> Course:
    """From the labels' counts alone, so that a fault of the tracker cannot hide in both curves.

    Labels waver. The n-th onset is the frame that best parts counts below n from the others.
    """
    counts = np.array([sample.labels.germinated.sum() for _, sample in frames])
    onsets_h = []
    for nth in range(1, counts.max() + 1):
        support = np.cumsum(np.where(counts >= nth, 1, -1)[::-1])[::-1]
        if support.max() > 0:
            onsets_h.append(frames[support.argmax()][0])
    seeds = np.bincount([len(sample.labels) for _, sample in frames]).argmax()
    return Course(max(int(seeds), len(onsets_h)), onsets_h)


def _predicted_course(frames: list[Frame], model: Model) -> Course:
    bench, hours = DishTracker(), np.array([hours for hours, _ in frames])
    shows_rim = bool(detect_frame(read_rgb(frames[0][1].image), model, _ONE_DISH).dishes)
    for number, (elapsed_h, sample) in enumerate(frames):
        rgb = read_rgb(sample.image)
        look = detect_frame(rgb, model, _ONE_DISH) if shows_rim else _look_without_rim(rgb, model)
        bench.update(number, elapsed_h * HOUR_S, look)
    tracks = [
        seed.observations() for dish in bench.dishes.values() for seed in dish.seed_tracker.seeds
    ]
    onsets_h = []
    for track in tracks:
        evidence = track.evidence(hours[track.frames])
        if (index := find_onset(evidence, model.card.onsets).index) is not None:
            onsets_h.append(evidence.hours[index])
    return Course(len(tracks), onsets_h)


def _look_without_rim(rgb: np.ndarray, model: Model) -> FrameDetections:
    height, width = rgb.shape[:2]
    outline = Rim(width / 2, height / 2, min(width, height) / 2)
    seeds = find_as_it_is(rgb, model).deduplicated(model.card.min_score).seeds
    return FrameDetections(
        [DishDetections("A1", outline, 1.0, measure_quality(rgb, seeds), False, seeds)]
    )


def _errors(
    name: str, true: object, predicted: object, counting: dict[float, float | None]
) -> IndexErrors:
    wanted, got = (value if isinstance(value, float) else None for value in (true, predicted))
    percent = 100 * (got - wanted) / wanted if wanted and got is not None else None
    return IndexErrors(name, wanted, got, percent, counting)
