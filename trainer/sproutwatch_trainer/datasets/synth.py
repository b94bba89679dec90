"""Writing synthetic scenes as a COCO data set."""

import multiprocessing
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from sproutwatch.detections import BOX_MARGIN_PX, Detections
from sproutwatch.scenes.single import random_scene
from sproutwatch.scenes.species import Species
from sproutwatch_trainer.datasets.coco import write_coco
from sproutwatch_trainer.progress import tracked

_SCENES_WORTH_A_POOL = 500


def write_scenes(
    out: Path, count: int, side_px: int, seed: int, species: Species | None = None
) -> None:
    """Without `species`, every scene has one of its own."""
    (out / "images").mkdir(parents=True, exist_ok=True)
    draw = partial(_write_scene, out, side_px, seed, species)
    if count < _SCENES_WORTH_A_POOL:
        pictures = [draw(index) for index in tracked(range(count), "drawing")]
    else:
        context = multiprocessing.get_context("spawn")
        with context.Pool(initializer=cv2.setNumThreads, initargs=(1,)) as pool:
            drawn = pool.imap(draw, range(count), chunksize=16)
            pictures = list(tracked(drawn, "drawing", total=count))
    write_coco(out / "instances.json", pictures, "Synthetic scenes with exact labels")


def _write_scene(
    out: Path, side_px: int, seed: int, species: Species | None, index: int
) -> tuple[dict[str, Any], Detections]:
    scene = random_scene((seed, index), side_px, species)
    name = f"images/scene-{seed}-{index:06d}.jpg"
    (out / name).write_bytes(scene.jpeg)
    labels = scene.labels
    xyxy, body_xyxy = labels.xyxy.clip(0, side_px), labels.body_xyxy.clip(0, side_px)
    cut_off = (np.abs(xyxy - labels.xyxy) > BOX_MARGIN_PX).any(axis=1)
    radicle_px = np.where(cut_off & labels.germinated, np.nan, labels.radicle_px)
    image = {"file_name": name, "width": side_px, "height": side_px}
    return image, Detections.from_labels(xyxy, labels.germinated, body_xyxy, radicle_px)
