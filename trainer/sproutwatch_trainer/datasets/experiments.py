"""A finished experiment as a model-labelled training set, laid out as CVAT lays out COCO."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sproutwatch.errors import SproutwatchError
from sproutwatch.results.builder import load_results
from sproutwatch.results.model import Capture, DishResult, Results
from sproutwatch.store.database import Store
from sproutwatch.store.experiments import find_experiment
from sproutwatch.store.frames import read_frame
from sproutwatch.util.images import decode_rgb, encode_jpeg
from sproutwatch.vision.detections import Detections
from sproutwatch.vision.dishes import Crop, crop_dish
from sproutwatch_trainer.datasets.checking import checked_labels
from sproutwatch_trainer.datasets.coco import write_coco
from sproutwatch_trainer.datasets.splitting import spread
from sproutwatch_trainer.datasets.track_labels import TrackLabels, why_unfit
from sproutwatch_trainer.progress import say, tracked

Picture = tuple[dict[str, Any], Detections]


@dataclass(frozen=True)
class _Dish:
    """`name` is safe in a path, and tells the dish from those of other experiments."""

    name: str
    result: DishResult
    labels: TrackLabels


def write_training_set(store: Store, key: str | None, out: Path, per_dish: int) -> list[Picture]:
    """Up to `per_dish` crops of each dish, cut as the rig cuts them for the model."""
    experiment = find_experiment(store, key)
    if experiment.running:
        raise SproutwatchError(f"experiment {experiment.id} is still running; stop it first")
    if out.exists() and any(out.iterdir()):
        raise SproutwatchError(f"{out} is not empty; choose another --out")
    results = load_results(store, experiment)
    pictures: list[Picture] = []
    for frame, dishes in tracked(sorted(_plan(results, per_dish).items()), "cropping"):
        pictures += _write_crops(store, results.captures[frame], dishes, out / "images/default")
    if not pictures:
        raise SproutwatchError(f"experiment {experiment.id} has no picture that is fit to train on")
    pictures.sort(key=lambda picture: picture[0]["file_name"])
    origin = f"Model-labelled by {', '.join(results.models)} in experiment {experiment.id}"
    write_coco(out / "annotations/instances_default.json", pictures, origin)
    return pictures


def _plan(results: Results, per_dish: int) -> dict[int, list[_Dish]]:
    """The dishes to cut from each frame."""
    plan = defaultdict(list)
    # An id of digits and a dash would be taken for a timestamp in a picture's name.
    prefix = results.experiment.id.replace("-", "x")
    for number, result in enumerate(results.dishes, 1):
        if reason := why_unfit(result):
            say(f"left out dish {result.name}: {reason}")
            continue
        name = re.sub(r"[^A-Za-z0-9]+", "-", f"{prefix} {number} {result.name[:60]}")
        dish = _Dish(name, result, TrackLabels(result, results.by_length))
        frames = [f for f in dish.labels.frames() if not results.captures[f].frame.pruned]
        if not frames:
            say(f"left out dish {result.name}: no kept frame shows all of its seeds")
        for frame in spread(frames, per_dish):
            plan[frame].append(dish)
    return plan


def _write_crops(
    store: Store, capture: Capture, dishes: list[_Dish], out: Path
) -> Iterator[Picture]:
    frame = capture.frame
    try:
        rgb = decode_rgb(read_frame(store, frame), frame.path)
    except SproutwatchError as error:
        say(f"left out a frame: {error}")
        return
    out.mkdir(parents=True, exist_ok=True)
    for dish in dishes:
        crop = crop_dish(rgb, dish.result.locator.rims[frame.id], frame.layout)
        name = f"{dish.name}_img{capture.number:05d}.jpg"
        try:
            labels = _in_crop(dish.labels.at(frame.id), crop)
        except SproutwatchError as error:
            say(f"left out {name}: {error}")
            continue
        (out / name).write_bytes(encode_jpeg(crop.rgb, quality=97))
        yield _image_entry(name, crop, dish, capture), labels


def _image_entry(name: str, crop: Crop, dish: _Dish, capture: Capture) -> dict[str, Any]:
    return {
        "file_name": name,
        "width": crop.rgb.shape[1],
        "height": crop.rgb.shape[0],
        "dish": dish.name,
        "hours": dish.result.hours_at(capture.at_s),
        "model_labelled": True,
    }


def _in_crop(labels: Detections, crop: Crop) -> Detections:
    return checked_labels(crop.from_frame(labels), crop.rgb.shape[1::-1], None)
