"""Accuracy of a model on the real dishes, on grids made of them, and on synthetic time-lapses.

python -m benchmarks.accuracy [real] [grids] [synthetic] [cloth] [--model FILE]
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from sproutwatch.demo.truth import score_results
from sproutwatch.experiment import Layout
from sproutwatch.germination.counting import count_on_grid
from sproutwatch.germination.indices import compute_indices
from sproutwatch.images import encode_jpeg
from sproutwatch.pipeline.analyze import analyze_recording
from sproutwatch.pipeline.recording import read_recording
from sproutwatch.pipeline.tracking import load_results
from sproutwatch.scenes.grounds import random_ground_colour
from sproutwatch.scenes.species import random_species
from sproutwatch.scenes.timelapse import Dish, Rig, Stay
from sproutwatch.store.experiments import find_experiment
from sproutwatch.vision.model import Model
from tests.data import GERMINATION, SHARED

GRID_SEEDS = range(100, 106)
FIRST_SEED, STEP_H, END_H = 7_000_000, 2, 48
MM_PER_PX = 85 / 600


def analyse(folder, out, model, interval_s=None):
    recording = read_recording(folder, interval_s)
    store = analyze_recording(recording, out, model, Layout(), interval_s)
    return load_results(store, find_experiment(store))


def real(model, scratch):
    from sproutwatch_trainer.datasets.loading import load_samples
    from sproutwatch_trainer.evaluation.metrics import detect_all, mean_average_precision

    for species in ("maize", "millet"):
        samples = sorted(load_samples([GERMINATION / species]), key=lambda sample: sample.image)
        results = analyse(GERMINATION / species, scratch / species, model, 1800)
        [dish] = results.dishes
        hours = np.array([dish.hours_at(capture.at_s) for capture in results.captures.values()])
        truth = np.array([[_label_at(s.labels, seed) for s in samples] for seed in dish.seeds])
        by_frame = np.array([seed.observations.logits >= 0 for seed in dish.seeds])
        smoothed = np.array([hours >= (seed.germinated_h or np.inf) for seed in dish.seeds])
        true_h = [hours[row.argmax()] for row in truth if row.any()]
        wanted = compute_indices(*count_on_grid(true_h, 0.5, hours[-1]), len(truth))
        late = (truth.sum(axis=1) - smoothed.sum(axis=1))[truth.any(axis=1)]
        print(
            f"{species}: mAP50 {100 * mean_average_precision(detect_all(model, samples)):.1f},",
            f"{dish.germinated_count} of {dish.seed_count} germinated,",
            f"wrong class {(by_frame != truth).mean():.1%} a frame",
            f"and {(smoothed != truth).mean():.1%} smoothed, frames late {late.tolist()}",
        )
        for name in ("mean_germ_time", "t50_coolbear") if species == "maize" else ():
            print(f"  {name} {dish.indices[name] / wanted[name] - 1:+.1%}")


def _label_at(labels, seed):
    centres_xy = (labels.xyxy[:, :2] + labels.xyxy[:, 2:]) / 2
    return labels.germinated[np.linalg.norm(centres_xy - (seed.x, seed.y), axis=1).argmin()]


def grids(model, scratch):
    right, whole = [], 0
    for seed in GRID_SEEDS:
        rng, out = np.random.default_rng(seed), scratch / f"grid-{seed}"
        cells = rng.permutation([f"{row}{column}" for row in "ABC" for column in "1234"]).tolist()
        options = ["--seed", str(seed), "--species", ("maize", "millet")[seed % 2]]
        options += ["--empty", *cells[: seed % 4], "--bump", *cells[-3:]]
        subprocess.run(
            [sys.executable, SHARED / "tools/make_rig_frames.py", out, *options], check=True
        )
        dishes = {dish.name: dish for dish in analyse(out / "frames", out, model).dishes}
        truth = json.loads((out / "truth.json").read_text())
        whole += {name: d.seed_count for name, d in dishes.items()} == dict.fromkeys(truth, 10)
        for name, dish in truth.items():
            for true in dish["seeds"]:
                found = min(
                    dishes[name].seeds, key=lambda s: np.hypot(*np.subtract((s.x, s.y), true["xy"]))
                )
                right.append(found.germinated == (true["germinated_h"] is not None))
    print(f"grids: {whole} of {len(GRID_SEEDS)} with every name and count right,", end=" ")
    print(f"{sum(right)} of {len(right)} final calls right")


def _time_lapse(seed):
    """Any species of 15 to 75 px on any ground that it can be seen against."""
    rng, rig = np.random.default_rng(seed), Rig(seed, (1, 1))
    species, ground = random_species(rng, rng.uniform(15, 75)), random_ground_colour(rng)
    while np.abs(ground - species.coat).sum() < 0.4:
        ground = random_ground_colour(rng)
    rig.stays = [Stay(Dish(rng, int(rng.integers(6, 16)), species, ground), "A1")]
    return rig


def synthetic(model, scratch):
    _score("any ground", map(_time_lapse, range(FIRST_SEED, FIRST_SEED + 100)), model, scratch)


def cloth(model, scratch):
    seeds = range(FIRST_SEED + 100, FIRST_SEED + 130)
    _score("dark cloth", (Rig(seed, (1, 1)) for seed in seeds), model, scratch)


def _score(title, rigs, model, scratch):
    scores, lengths_mm, stated = [], [], []
    for count, rig in enumerate(rigs):
        folder = scratch / str(count)
        folder.mkdir()
        for number, hour in enumerate(range(0, END_H + 1, STEP_H)):
            (folder / f"{number}.jpg").write_bytes(encode_jpeg(rig.frame(hour)))
        results = analyse(folder, folder / "out", model, STEP_H * 3600)
        scores.append(score_results(results, rig, STEP_H))
        for sown, found in _pairs(rig, results):
            hours = (found.observations.frames - 1) * STEP_H
            true_mm = np.array([sown.radicle_px(hour) for hour in hours]) * MM_PER_PX * 1.08
            lengths_mm += zip(true_mm, found.vigour.radicle_mm, strict=True)
            true_h = sown.onset_h if (sown.onset_h or np.inf) <= END_H else None
            both = None not in (true_h, found.germinated_h)
            off_h = abs(np.ceil(true_h / STEP_H) * STEP_H - found.germinated_h) if both else np.inf
            stated.append((found.confidence, off_h <= 2 * STEP_H or true_h is found.germinated_h))
    print(f"{len(scores)} time-lapses on {title}:", end=" ")
    _report(scores, np.array(lengths_mm), np.array(stated))


def _pairs(rig, results):
    seeds = [seed for dish in results.dishes for seed in dish.seeds]
    for sown, place in zip(rig.stays[0].dish.seeds, rig.places_xy(rig.stays[0]), strict=True):
        for seed in seeds:
            if np.hypot(*(place - (seed.x, seed.y))) < 10:
                yield sown, seed


def _report(scores, lengths_mm, stated):
    sown, found, invented, right = (
        sum(getattr(score, name) for score in scores)
        for name in ("sown", "found", "invented", "right_calls")
    )
    errors_h = np.concatenate([score.onset_errors_h for score in scores])
    print(
        f"{found} of {sown} seeds found, {invented} false,",
        f"{right / sown:.1%} of final calls right",
    )
    print(
        f"  onsets: {(np.abs(errors_h) <= STEP_H).mean():.1%} within a frame,",
        f"bias {errors_h.mean():+.2f} h",
    )
    true_mm, got_mm = lengths_mm.T
    for low, high in ((0, 10), (0, 2), (2, 5), (5, 10), (10, 99)):
        errors_mm = np.abs(got_mm - true_mm)[(low < true_mm) & (true_mm <= high)]
        print(
            f"  radicles of {low}-{high} mm: {np.nanmean(errors_mm):.2f} mm off on average,",
            f"{np.isnan(errors_mm).mean():.0%} of {len(errors_mm)} without a length",
        )
    for low, high in ((0, 0.6), (0.6, 0.9), (0.9, 0.97), (0.97, 1.01)):
        band = stated[(low <= stated[:, 0]) & (stated[:, 0] < high)]
        if len(band):
            print(f"  stated {band[:, 0].mean():.2f}: {band[:, 1].mean():.2f} of {len(band)} right")


def main():
    parts = {"real": real, "grids": grids, "synthetic": synthetic, "cloth": cloth}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--model", type=Path)
    arguments = parser.parse_args()
    model = Model(arguments.model, threads=1)
    for name in arguments.parts:
        if name in ("real", "grids") and not GERMINATION.is_dir():
            print(f"{name}: skipped, since the real frames are not in ../shared/data")
            continue
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](model, Path(scratch))


if __name__ == "__main__":
    main()
