"""Real stores filled with made-up looks, so that every onset is known and no model runs."""

import csv
import io
import math
from dataclasses import dataclass

import cv2
import numpy as np
from typer.testing import CliRunner

from sproutwatch.cli import app
from sproutwatch.design import DishDesign
from sproutwatch.experiment import Experiment
from sproutwatch.reports.study import Study
from sproutwatch.results.builder import load_results
from sproutwatch.store import experiments
from sproutwatch.store.database import Store
from sproutwatch.store.detections import StoredDetections, add_detections
from sproutwatch.store.frames import Frame, add_frame, checksum
from sproutwatch.store.state import Folder
from sproutwatch.util.images import encode_jpeg
from sproutwatch.util.times import Stamp
from sproutwatch.vision.detections import Detections
from sproutwatch.vision.frame import DishDetections, FrameDetections
from sproutwatch.vision.quality import Quality
from sproutwatch.vision.rims import Rim

START_S = 1_777_881_600.0  # 2026-05-04 08:00 UTC
PITCH_PX = 624


@dataclass
class Sown:
    """`onsets_h` has None for a seed that never germinates. The dish is there during `seen_h`."""

    onsets_h: list
    treatment: str = ""
    seen_h: tuple = (0, math.inf)
    too_small: bool = False


def make_store(
    folder, dishes, hours=48, every_h=1, dark=lambda hour: False, rig="bench", **experiment
):
    """`dishes` maps cells to `Sown`. Captures are a few seconds late, as a rig's are."""
    store, rng = Store(folder, create=True), np.random.default_rng(1)
    places = {cell: _places(cell, len(sown.onsets_h), rng) for cell, sown in dishes.items()}
    content = _picture(places)
    (folder / "bench.jpg").write_bytes(content)
    frames = round(hours / every_h) + 1
    with store.transaction():
        for at in range(frames):
            hour = at * every_h
            at_s = START_S + hour * 3600 + at % 3 * 4
            stamp = Stamp(at_s, at_s, "boot", synced=True)
            add_frame(store, Frame(at + 1, "bench.jpg", checksum(content), len(content), stamp))
            there = [c for c, sown in dishes.items() if sown.seen_h[0] <= hour <= sown.seen_h[1]]
            look = FrameDetections(
                [_sighting(cell, dishes[cell], places[cell], hour) for cell in there]
            )
            look = FrameDetections(problem="the picture is dark") if dark(hour) else look
            add_detections(store, 1, StoredDetections(at + 1, look, "made-up"))
        fields = {"id": f"20260504-{rig}", "last_frame": frames, **experiment}
        made = Experiment(first_frame=1, interval_s=every_h * 3600, **fields)
        experiments.add_experiment(store, made)
        designs = {c: DishDesign(treatment=s.treatment) for c, s in dishes.items() if s.treatment}
        experiments.write_designs(store, made.id, designs)
        Folder.update(store, rig=rig)
    return store


def random_dishes(treatments, seeds, typical_h, seed=0, count=12, columns=4):
    """Each treatment is a fifth slower than the one before."""
    rng, dishes = np.random.default_rng(seed), {}
    for at in range(count):
        level = at % len(treatments)
        onsets_h = typical_h * (1 + level / 5) * rng.lognormal(rng.normal(0, 0.04), 0.2, seeds)
        onsets_h = [hour if rng.random() < 0.9 else None for hour in onsets_h]
        dishes[f"{chr(65 + at // columns)}{at % columns + 1}"] = Sown(onsets_h, treatments[level])
    return dishes


def study_of(store, schedule=None):
    return Study.of(store, load_results(store, experiments.find_experiment(store)), schedule)


def command(*arguments):
    result = CliRunner().invoke(app, [str(word) for word in arguments], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def rows_of(source):
    text = source if isinstance(source, str) else source.read_text(encoding="utf-8")
    return list(csv.DictReader(io.StringIO(text)))


def _centre(cell):
    return (np.array([int(cell[1:]) - 1, ord(cell[0]) - 65]) + 0.5) * PITCH_PX


def _places(cell, seeds, rng):
    """From the top down, so that seeds are numbered in the order in which they were given."""
    lattice = np.mgrid[-180:181:50, -180:181:50].reshape(2, -1).T
    places = rng.permutation(lattice)[:seeds] + rng.uniform(-7, 7, (seeds, 2))
    return _centre(cell) + places[np.argsort(places[:, 1])]


def _sighting(cell, sown, places, hour):
    boxes = np.c_[places - 17, places + 17].astype(np.float32)
    chances = [0.99 if onset is not None and onset <= hour else 0.01 for onset in sown.onsets_h]
    ones = np.ones(len(boxes), np.float32)
    seeds = Detections(boxes, boxes, ones, np.float32(chances), ones * np.nan)
    outline, quality = Rim(*_centre(cell), 300), Quality(30, 200, 100, 2, 0)
    return DishDetections(cell, outline, 1.0, quality, sown.too_small, seeds)


def _picture(places):
    far = np.max([_centre(cell) for cell in [*places, "A1"]], axis=0) + PITCH_PX / 2
    rgb = np.full((int(far[1]), int(far[0]), 3), 150, np.uint8)
    for cell, seeds in places.items():
        cv2.circle(rgb, _centre(cell).astype(int).tolist(), 300, (30, 35, 50), -1)
        for place in seeds:
            cv2.circle(rgb, place.astype(int).tolist(), 9, (220, 190, 120), -1)
    return encode_jpeg(rgb)
