"""What 40 verdicts teach, when they are played from labels in the review queue's order.

python -m benchmarks.review_learning [CASE...] [--model FILE] [--opinion FILE] [--seed N]

Errors are counted on the finds that were not reviewed, the same ones before and after: a find that
is no seed, a seed left out as none, or a wrong call. A seed that the detector missed is beyond a
lesson, and is counted apart. Real photos mean something only with an opinion that never saw them.
"""

import argparse
import shutil
import tempfile
import time
from contextlib import closing
from fnmatch import fnmatch
from functools import partial
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np

from benchmarks.odd_species import KINDS, sow
from benchmarks.time_lapses import analyse
from sproutwatch.analysis.analyze import AnalysisOptions
from sproutwatch.analysis.count import count_photos
from sproutwatch.experiment import Verdict
from sproutwatch.experiments.review import record_verdict, review_queue
from sproutwatch.learning.learn import learn
from sproutwatch.results.builder import load_results
from sproutwatch.store.database import Store
from sproutwatch.store.experiments import find_experiment
from sproutwatch.tracking.registration import pair_up
from sproutwatch.util.images import encode_jpeg
from sproutwatch.vision.model import Model
from sproutwatch.vision.opinion import SecondOpinion
from support.command import read_csv
from support.data import GERMINATION, SHARED

STILLS = SHARED / "data" / "stills"
VERDICTS, DISHES, SEEDS_A_DISH = 40, 8, 20
PHOTO_H, STEP_H, FRAMES = 34, 4, 12
# As the confidence has it, an onset is right within two pictures.
NEAR_FRAMES = 2
UNSURE = -1


class Truth(NamedTuple):
    """One picture's or series' seeds. An onset is the index of a picture, None, or `UNSURE`."""

    places: np.ndarray
    onsets: list
    reach_px: float


def drawn(kind, hours, folder, seed, dishes=DISHES, seeds=SEEDS_A_DISH):
    """Dishes photographed at these hours, each as a series in a folder of its own."""
    truths = {}
    for number in range(dishes):
        rig, things = sow(kind, seed + number, seeds)
        (folder / f"dish{number}").mkdir(parents=True, exist_ok=True)
        for index, hour in enumerate(hours):
            if not (path := folder / f"dish{number}" / f"{index}.jpg").exists():
                path.write_bytes(encode_jpeg(rig.frame(hour)))
        sown = [(complex(*xy), onset_h or np.inf) for xy, is_seed, onset_h in things if is_seed]
        onsets = [int(np.searchsorted(hours, onset_h)) for _, onset_h in sown]
        onsets = [onset if onset < len(hours) else None for onset in onsets]
        truths[f"dish{number}"] = Truth(np.array([place for place, _ in sown]), onsets, 15)
    return truths


def drawn_photos(kind, folder, seed):
    truths = drawn(kind, [PHOTO_H], folder, seed)
    return truths, {name: folder / name / "0.jpg" for name in truths}


def drawn_time_lapse(kind, folder, seed):
    return drawn(kind, np.arange(FRAMES) * STEP_H, folder, seed), None


def stills(pattern, _folder, _seed):
    truths, labels = {}, read_csv(STILLS / "labels.csv")
    for picture in read_csv(STILLS / "pictures.csv"):
        if fnmatch(name := picture["image"], pattern):
            rows = [row for row in labels if row["image"] == name]
            places = np.array([complex(float(row["x"]), float(row["y"])) for row in rows])
            onsets = [{"germinated": 0, "unsure": UNSURE}.get(row["label"]) for row in rows]
            truths[name] = Truth(places, onsets, 0.6 * float(picture["seed_length_px"]))
    return truths, {name: STILLS / name for name in truths}


def frames_as_photos(species, reach_px, _folder, _seed):
    """Ten seeds are too few verdicts, so each frame is a photo. The same seeds then recur."""
    truths, photos = {}, {path.stem: path for path in (GERMINATION / species).rglob("*.jpg")}
    for path in sorted((GERMINATION / species).rglob("*.xml")):
        seeds = ElementTree.parse(path).findall("object")
        sides = ("xmin", "ymin", "xmax", "ymax")
        boxes = np.array([[float(s.findtext(f"bndbox/{side}")) for side in sides] for s in seeds])
        onsets = [0 if seed.findtext("name").endswith("_el") else None for seed in seeds]
        truths[path.stem] = Truth((boxes[:, :2] + boxes[:, 2:]) / 2 @ (1, 1j), onsets, reach_px)
    return truths, {name: photos[name] for name in truths}


REAL = {
    **{f"{name} stills": partial(stills, f"{name}-*") for name in ("rice", "sorghum", "chili")},
    "maize frames": partial(frames_as_photos, "maize", 70),
    "millet frames": partial(frames_as_photos, "millet", 50),
}
CASES = {
    **{f"{name}, photos": partial(drawn_photos, kind) for name, kind in KINDS.items()},
    **{f"{name}, time-lapse": partial(drawn_time_lapse, kind) for name, kind in KINDS.items()},
    **REAL,
}


def right_answers(results, truths):
    """By a find's id, its true onset as a frame, or "not a seed"; and the seeds missed."""
    answers = {}
    for dish in results.dishes:
        series = results.captures[dish.locator.first_frame].frame.series
        frames = [frame for frame, one in results.captures.items() if one.frame.series == series]
        truth, places = truths[series], np.array([seed.first_place for seed in dish.candidates])
        rows = pair_up(places, truth.places, truth.reach_px)
        for seed, row in zip(dish.candidates, rows, strict=True):
            onset = truth.onsets[row] if row >= 0 else Verdict.NOT_A_SEED
            answers[seed.id] = frames[onset] if isinstance(onset, int) and onset >= 0 else onset
    found = sum(answer is not Verdict.NOT_A_SEED for answer in answers.values())
    return answers, sum(len(truth.places) for truth in truths.values()) - found


def is_wrong(dish, seed, answer):
    if answer is Verdict.NOT_A_SEED or seed.rejected:
        return seed.rejected != (answer is Verdict.NOT_A_SEED)
    if answer == UNSURE:
        return False
    if answer is None or seed.onset_frame is None:
        return answer != seed.onset_frame
    pictures = np.searchsorted(list(dish.locator.poses), [answer, seed.onset_frame])
    return np.ptp(pictures) > NEAR_FRAMES


def play_verdicts(store, results, answers, count, order=review_queue):
    """As a person would, who skips a seed that they cannot call."""
    queue = [pair for pair in order(results) if answers[pair[1].id] != UNSURE]
    for dish, seed in queue[:count]:
        answer, frame = answers[seed.id], None
        kind = answer if answer is Verdict.NOT_A_SEED else Verdict.NEVER
        if isinstance(answer, int):
            frame = next((frame for frame in dish.locator.poses if frame >= answer), None)
            kind = Verdict.ONSET if frame else Verdict.NEVER
        record_verdict(store, results, dish, seed.first_place, kind, frame)


def remaining_errors(store, answers):
    """For each find that nobody has reviewed, whether it is wrong."""
    queue = review_queue(load_results(store, find_experiment(store)))
    return [is_wrong(dish, seed, answers[seed.id]) for dish, seed in queue if not seed.corrections]


def measure(name, model, folder, seed, verdicts=VERDICTS):
    """Pictures and an analysis that are already in `folder` are not made again."""
    truths, photos = CASES[name](folder / "pictures", seed)
    analysed = folder / f"{model.id}-{model.opinion.id}"
    if not analysed.exists() and photos:
        count_photos(photos, analysed, model, AnalysisOptions()).close()
    elif not analysed.exists():
        analyse(folder / "pictures", analysed, model, STEP_H * 3600)
    with (
        tempfile.TemporaryDirectory() as scratch,
        closing(Store(shutil.copytree(analysed, Path(scratch, "copy")))) as store,
    ):
        results = load_results(store, find_experiment(store))
        answers, missed = right_answers(results, truths)
        at_first = sum(remaining_errors(store, answers))
        play_verdicts(store, results, answers, verdicts)
        before, started_s = remaining_errors(store, answers), time.process_time()
        [outcome] = learn(store, find_experiment(store), lambda: model.opinion)
        took_s, after = time.process_time() - started_s, remaining_errors(store, answers)
    lesson = outcome.lesson
    trial = f"trial {lesson.wrong_before} to {lesson.wrong_after}" if lesson else "not applied"
    print(
        f"{name}: {at_first} of {len(answers)} finds wrong, {missed} seeds missed; of the "
        f"{len(before)} unreviewed, {sum(before)} before and {sum(after)} after "
        f"({trial}, {took_s:.0f} s)",
        flush=True,
    )
    return sum(before), sum(after)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=["*"], help="patterns, like 'rice*'")
    parser.add_argument("--model", type=Path)
    parser.add_argument("--opinion", type=Path)
    parser.add_argument("--seed", type=int, default=8_200_000)
    parser.add_argument("--verdicts", type=int, default=VERDICTS)
    parser.add_argument("--keep", type=Path, help="a folder to keep pictures and analyses in")
    arguments = parser.parse_args()
    model = Model(arguments.model, threads=1)
    model.opinion = SecondOpinion(arguments.opinion, threads=1)
    for name in CASES:
        if not any(fnmatch(name, pattern) for pattern in arguments.cases):
            continue
        if name in REAL and not STILLS.is_dir():
            print(f"{name}: skipped, since the real pictures are not in ../shared/data")
            continue
        with tempfile.TemporaryDirectory() as scratch:
            folder = (arguments.keep or Path(scratch)) / f"{name} {arguments.seed}"
            measure(name, model, folder, arguments.seed, arguments.verdicts)


if __name__ == "__main__":
    main()
