"""Accuracy of a model on real dishes, grids made of them, dry seeds, and synthetic time-lapses.

python -m benchmarks.accuracy [PART...] [--model FILE]
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np

from benchmarks import frozen_set
from benchmarks.time_lapses import analyse, random_time_lapse, score
from sproutwatch.germination.counting import count_on_grid
from sproutwatch.germination.indices import compute_indices
from sproutwatch.scenes.timelapse import Rig
from sproutwatch.tracking.registration import pair_up
from sproutwatch.util.images import read_rgb
from sproutwatch.vision.deduplicate import deduplicate
from sproutwatch.vision.model import Model
from support.data import GERMINATION, SHARED
from support.wheat import WHEAT, WHEAT_LAYOUT, wrong_wheat_onsets

GRID_SEEDS = range(100, 106)
FIRST_SEED = 7_000_000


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


def wheat(model, scratch):
    [dish] = analyse(WHEAT / "img", scratch, model, layout=WHEAT_LAYOUT).dishes
    wrong, clear = wrong_wheat_onsets(dish)
    faults = "".join(f"; seed {seed} at {hour} h" for seed, hour in wrong.items())
    right = clear - len(wrong)
    print(f"wheat: {dish.seed_count} seeds of 25, {right} of {clear} clear onsets right{faults}")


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


def dry(model, scratch):
    """Real seeds of other species, none of them germinated, each judged from one picture."""
    from sproutwatch_trainer.datasets.loading import load_samples

    photos = [
        (sample.image.stem, read_rgb(sample.image), sample.labels.xyxy)
        for sample in load_samples([SHARED / "data/masks"])
    ]
    for name, rgb, xyxy in [*photos, ("rice", *_rice())]:
        for length_px in (28, 55):
            zoom = length_px / np.median((xyxy[:, 2:] - xyxy[:, :2]).max(axis=1))
            small = cv2.resize(rgb, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
            found = deduplicate(model.detect(small), model.card.min_score)
            true_xy = (xyxy[:, :2] + xyxy[:, 2:]) / 2 * zoom
            rows = pair_up(true_xy @ (1, 1j), found.centres_xy @ (1, 1j), length_px / 3)
            print(
                f"{name} at {length_px} px: {(rows >= 0).sum()} of {len(xyxy)} found,",
                f"{len(found) - (rows >= 0).sum()} others,",
                f"{found.germinated[rows[rows >= 0]].sum()} called germinated",
            )


def _rice():
    """The single grains side by side, and their boxes."""
    grains = [read_rgb(path) for path in sorted((SHARED / "data/cutouts/rice").glob("*.jpg"))]
    rgb = np.vstack([np.hstack(grains[at : at + 5]) for at in range(0, len(grains), 5)])
    stats = cv2.connectedComponentsWithStats((rgb[..., 1] > 60).astype(np.uint8))[2][1:]
    xywh = stats[stats[:, 4] > 500, :4]
    return rgb, np.c_[xywh[:, :2], xywh[:, :2] + xywh[:, 2:]]


def frozen(model, scratch):
    score("frozen", map(frozen_set.time_lapse, range(frozen_set.COUNT)), model, scratch)


def synthetic(model, scratch):
    score("any ground", map(random_time_lapse, range(FIRST_SEED, FIRST_SEED + 100)), model, scratch)


def half_hourly(model, scratch):
    rigs = (random_time_lapse(seed)[0] for seed in range(FIRST_SEED + 200, FIRST_SEED + 220))
    score("every 30 minutes", ((rig, 0.5, ()) for rig in rigs), model, scratch, frames_a_dish=97)


def cloth(model, scratch):
    seeds = range(FIRST_SEED + 100, FIRST_SEED + 130)
    score("dark cloth", ((Rig(seed, (1, 1)), 2, ()) for seed in seeds), model, scratch)


def main():
    on_real_data = {"real": real, "wheat": wheat, "grids": grids, "dry": dry}
    parts = on_real_data | {part.__name__: part for part in (frozen, synthetic, half_hourly, cloth)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--model", type=Path)
    parser.add_argument("--keep", type=Path, help="a folder to keep drawn time-lapses in")
    arguments = parser.parse_args()
    model = Model(arguments.model, threads=1)
    for name in arguments.parts:
        if name in on_real_data and not GERMINATION.is_dir():
            print(f"{name}: skipped, since the real frames are not in ../shared/data")
            continue
        with tempfile.TemporaryDirectory() as scratch:
            kept = arguments.keep and name not in on_real_data
            parts[name](model, arguments.keep / name if kept else Path(scratch))


if __name__ == "__main__":
    main()
