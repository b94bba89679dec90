"""Scoring a model on synthetic time-lapses, through `analyze`'s own code."""

import tempfile
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from sproutwatch.analysis.analyze import AnalysisOptions, analyze_recording
from sproutwatch.analysis.recordings.reader import read_recording
from sproutwatch.demo.truth import score_results
from sproutwatch.experiment import Layout
from sproutwatch.results.builder import load_results
from sproutwatch.scenes.grounds import random_ground_colour
from sproutwatch.scenes.species import random_species
from sproutwatch.scenes.timelapse import Dish, Rig, Stay
from sproutwatch.store.experiments import find_experiment
from sproutwatch.util.images import encode_jpeg

# A swollen seed is drawn 8% larger, and its root with it.
MM_PER_PX = 85 / 600 * 1.08


def analyse(folder, out, model, interval_s=None, layout=None):
    recording = read_recording(folder, interval_s)
    store = analyze_recording(
        recording, out, model, layout or Layout(), AnalysisOptions(interval_s)
    )
    return load_results(store, find_experiment(store))


def random_time_lapse(seed):
    """Any species of 15 to 75 px on any ground that it can be seen against."""
    rng, rig = np.random.default_rng(seed), Rig(seed, (1, 1))
    species, ground = random_species(rng, rng.uniform(15, 75)), random_ground_colour(rng)
    while np.abs(ground - species.coat).sum() < 0.4:
        ground = random_ground_colour(rng)
    rig.stays = [Stay(Dish(rng, int(rng.integers(6, 16)), species, ground), "A1")]
    return rig, 2, ()


@dataclass
class RawCounts:
    scores: list = field(default_factory=list)
    frames_late: list = field(default_factory=list)
    wrong_alone: list = field(default_factory=list)
    wrong_smoothed: list = field(default_factory=list)
    lengths_mm: list = field(default_factory=list)
    stated: list = field(default_factory=list)

    def add(self, rig, step_h, results):
        self.scores.append(score := score_results(results, rig, step_h))
        self.frames_late += [error_h / step_h for error_h in score.onset_errors_h]
        for sown, found in _pairs(rig, results):
            hours = (found.observations.frames - 1) * step_h
            true_mm = np.array([sown.radicle_px(hour) for hour in hours]) * MM_PER_PX
            wrong = (hours >= (found.germinated_h or np.inf)) != (true_mm > 0)
            self.wrong_alone += ((found.observations.logits >= 0) != (true_mm > 0)).tolist()
            self.wrong_smoothed += wrong.tolist()
            self.lengths_mm += zip(true_mm, found.radicle_lengths_mm, strict=True)
            called = found.germinated == (true_mm[-1] > 0)
            self.stated.append((found.confidence, called and wrong.sum() <= max(2, 4 / step_h)))

    def headline(self):
        sown, found, invented, right = (
            sum(getattr(score, name) for score in self.scores)
            for name in ("sown", "found", "invented", "right_calls")
        )
        return (
            f"{len(self.scores)} dishes, {found} of {sown} seeds, {invented} false; "
            f"calls {right / sown:.1%}; wrong class {np.mean(self.wrong_alone):.1%}, "
            f"smoothed {np.mean(self.wrong_smoothed):.1%}; {self._radicles(0, 10)}"
        )

    def details(self):
        late, stated = np.array(self.frames_late), np.array(self.stated)
        yield f"onsets: {(np.abs(late) <= 1).mean():.1%} within a frame, {late.mean():+.2f} late"
        yield from (self._radicles(*band) for band in ((0, 2), (2, 5), (5, 10), (10, 99)))
        for low, high in ((0, 0.6), (0.6, 0.9), (0.9, 0.97), (0.97, 1.01)):
            band = stated[(low <= stated[:, 0]) & (stated[:, 0] < high)]
            if len(band):
                yield "stated {:.2f}: {:.2f} of {} right".format(*band.mean(axis=0), len(band))

    def _radicles(self, low_mm, high_mm):
        true_mm, got_mm = np.array(self.lengths_mm).T
        errors_mm = np.abs(got_mm - true_mm)[(low_mm < true_mm) & (true_mm <= high_mm)]
        return (
            f"radicles of {low_mm}-{high_mm} mm {np.nanmean(errors_mm):.2f} mm off, "
            f"{np.isnan(errors_mm).mean():.0%} of {len(errors_mm)} null"
        )


def score(title, time_lapses, model, folder, frames_a_dish=25):
    """`time_lapses` gives rigs, their hours between frames, and the groups that each counts in.

    Frames that are already in `folder` are not drawn again.
    """
    tallies = defaultdict(RawCounts)
    for count, (rig, step_h, groups) in enumerate(time_lapses):
        frames = folder / str(count)
        frames.mkdir(parents=True, exist_ok=True)
        for number in range(len(list(frames.iterdir())), frames_a_dish):
            (frames / f"{number}.jpg").write_bytes(encode_jpeg(rig.frame(number * step_h)))
        with tempfile.TemporaryDirectory() as out:
            results = analyse(frames, Path(out), model, step_h * 3600)
        for group in (title, *groups):
            tallies[group].add(rig, step_h, results)
    whole = tallies.pop(title)
    print(f"{title}: {whole.headline()}", *whole.details(), sep="\n  ")
    for group, tally in sorted(tallies.items()):
        print(f"  {group}: {tally.headline()}")


def _pairs(rig, results):
    seeds = [seed for dish in results.dishes for seed in dish.seeds]
    for sown, place in zip(rig.stays[0].dish.seeds, rig.places_xy(rig.stays[0]), strict=True):
        for seed in seeds:
            if np.hypot(*(place - (seed.x, seed.y))) < 7:
                yield sown, seed
