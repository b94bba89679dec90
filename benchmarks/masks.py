"""Accuracy of the measuring model: `python -m benchmarks.masks [PART] [MODEL]`.

The parts are real, classical, turns and scales.
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from benchmarks import mask_baselines as baselines
from sproutwatch.util.images import decode_rgb, read_rgb
from sproutwatch.vision.instances import Instance
from sproutwatch.vision.model import Model
from sproutwatch.vision.morphology import measure_instances, measure_seeds
from sproutwatch.vision.segmentation import find_seeds
from sproutwatch_trainer.datasets.loading import load_samples
from sproutwatch_trainer.evaluation.masks import Outcome, mask_figures, size_errors
from sproutwatch_trainer.synthetic.photos import Setting, random_photo

REAL = Path(__file__).resolve().parents[2] / "shared" / "data" / "masks"
HELD_OUT_SEED = 770_001
TURNS_DEG = (0, 15, 30, 45, 60, 75, 110, 200)
# How many photos, and of what.
SYNTHETIC = {
    "100 seeds of 60 px, scattered": (12, Setting((900, 700), length_px=60, count=100)),
    "100 seeds of 60 px, heaped": (12, Setting((900, 700), heap_share=1, length_px=60, count=100)),
    "100 seeds of 60 px, overlapping": (12, Setting((480, 400), 0.22, length_px=60, count=100)),
    "100 seeds of 15 px": (12, Setting((400, 300), heap_share=0.5, length_px=15, count=100)),
    "20 seeds of 300 px": (6, Setting((2400, 1800), heap_share=0.5, length_px=300, count=20)),
    "1,000 seeds of 40 px": (4, Setting((2000, 1500), heap_share=0.5, length_px=40, count=1000)),
    "1 seed of 15 px": (12, Setting((640, 480), heap_share=1, length_px=15, count=1)),
    "1 seed of 300 px": (12, Setting((1200, 900), heap_share=1, length_px=300, count=1)),
}
NO_SEEDS = (30, Setting((800, 600), count=0))

Labelled = list[tuple[np.ndarray, list[Instance]]]
Finder = Callable[[np.ndarray], list[Instance]]


def outcomes(find: Finder, photos: Labelled) -> list[Outcome]:
    return [Outcome(find(rgb), truth, rgb.shape[1::-1]) for rgb, truth in photos]


def show(name: str, figures: dict) -> None:
    cells = [f"{key} {value:.4g}" for key, value in figures.items() if value is not None]
    print(f"{name}: {', '.join(cells)}", flush=True)


def real_photos(prefix: str = "") -> Labelled:
    if not REAL.is_dir():
        sys.exit("skipped: the real photos are not in ../shared/data")
    samples = [one for one in load_samples([REAL]) if one.image.name.startswith(prefix)]
    return [(read_rgb(one.image), one.instances or []) for one in samples]


def drawn_photos(count: int, setting: Setting) -> Labelled:
    photos = (random_photo((HELD_OUT_SEED, index), setting) for index in range(count))
    return [(decode_rgb(photo.jpeg, "photo"), photo.instances) for photo in photos]


def real(model: Model) -> None:
    photos, find = real_photos(), partial(find_seeds, model=model)
    show("model", mask_figures(outcomes(find, photos)))
    # The beans' labels take in their shadows.
    lentils = outcomes(find, real_photos("lentils"))
    show("model, lentils", size_errors([pair for one in lentils for pair in one.matches]))


def classical(_model: Model) -> None:
    """Each baseline at every setting, so that the model is compared with its best."""
    photos = real_photos()
    for level in baselines.LEVELS:
        plain = partial(baselines.threshold_contours, level=level)
        show(f"threshold {level}", mask_figures(outcomes(plain, photos)))
        for depth in baselines.DEPTHS:
            split = partial(baselines.watershed_split, level=level, depth=depth)
            show(f"watershed {level}, {depth}", mask_figures(outcomes(split, photos)))


def turned_sizes_px(rgb: np.ndarray, places_xy: np.ndarray, model: Model) -> np.ndarray:
    """For each turn of the photo, length and width of the whole seed at each place, or NaN."""
    side_px = int(np.hypot(*rgb.shape[:2]))
    sizes_px = np.full((len(TURNS_DEG), len(places_xy), 2), np.nan)
    for turn, turn_deg in enumerate(TURNS_DEG):
        middle_xy = np.array(rgb.shape[1::-1]) / 2
        matrix = cv2.getRotationMatrix2D(middle_xy, turn_deg, 1)
        matrix[:, 2] += side_px / 2 - middle_xy
        ground = np.median(rgb[0], axis=0).tolist()
        turned = cv2.warpAffine(rgb, matrix, (side_px,) * 2, None, cv2.INTER_CUBIC, 0, ground)
        moved_xy = places_xy @ matrix[:, :2].T + matrix[:, 2]
        for seed in measure_seeds(turned, model):
            gaps_px = np.linalg.norm(moved_xy - (seed.x, seed.y), axis=1)
            if gaps_px.min() < seed.width_px / 4:
                sizes_px[turn, gaps_px.argmin()] = seed.length_px, seed.width_px
    return sizes_px


def turns(model: Model) -> None:
    apart = Setting((700, 700), ratio=0.5, length_px=80, count=20)
    for name, photos in (("drawn", drawn_photos(8, apart)), ("real", real_photos())):
        errors = []
        for rgb, _ in photos:
            places_xy = np.array([(one.x, one.y) for one in measure_seeds(rgb, model) if one.whole])
            sizes_px = turned_sizes_px(rgb, places_xy, model)
            errors.append(sizes_px / np.nanmean(sizes_px, axis=0) - 1)
        percent = 100 * np.concatenate(errors, axis=1)
        for size, one in zip(("length", "width"), percent.transpose(2, 0, 1), strict=True):
            print(
                f"{name}, {size}, {one.shape[1]} seeds: off its own mean by "
                f"{np.nanmean(abs(one)):.2f}% on average and {np.nanquantile(abs(one), 0.95):.2f}% "
                f"at the 95th percentile; worst turn {abs(np.nanmean(one, axis=1)).max():.2f}%; "
                f"lost {np.isnan(one).sum()} of {one.size}"
            )


def hidden_flags(scored: list[Outcome], photos: Labelled) -> dict[str, float | None]:
    """How often a seed is flagged when over a tenth of it is hidden, and when none is."""
    pairs = [
        (seed.partly_hidden, one.truth[claim].hidden_share)
        for one, (rgb, _) in zip(scored, photos, strict=True)
        for seed, claim in zip(measure_instances(rgb, one.found), one.claims, strict=True)
        if claim >= 0
    ]
    flagged, hidden = np.reshape(pairs, (-1, 2)).T
    groups = {"hidden_flagged": hidden > 0.1, "clear_flagged": hidden < 0.01}
    return {name: flagged[rows].mean() if rows.any() else None for name, rows in groups.items()}


def scales(model: Model) -> None:
    for name, (count, setting) in SYNTHETIC.items():
        photos = drawn_photos(count, setting)
        scored = outcomes(partial(find_seeds, model=model), photos)
        show(name, mask_figures(scored) | hidden_flags(scored, photos))
    found = [len(find_seeds(rgb, model)) for rgb, _ in drawn_photos(*NO_SEEDS)]
    print(f"no seeds: {sum(found)} invented, in {np.count_nonzero(found)} of {len(found)} photos")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (real, classical, turns, scales)}
    chosen = Model(Path(sys.argv[2]) if sys.argv[2:] else None, threads=1, task="measuring")
    started_s = time.perf_counter()
    for part in sys.argv[1:2] or parts:
        parts[part](chosen)
    print(f"{time.perf_counter() - started_s:.0f} s, of which CPU {time.process_time():.0f} s")
