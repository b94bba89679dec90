"""Writing synthetic scenes as a COCO data set."""

import multiprocessing
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import cv2

from sproutwatch.scenes.species import Species
from sproutwatch.vision.detections import Detections
from sproutwatch_trainer.datasets.coco import write_coco
from sproutwatch_trainer.progress import tracked
from sproutwatch_trainer.synthetic.lab_scenes import random_lab_scene
from sproutwatch_trainer.synthetic.real_seeds import RealParts
from sproutwatch_trainer.synthetic.scenes import Scene, random_scene

_SCENES_WORTH_A_POOL = 500

T = TypeVar("T")
_Drawer = Callable[[tuple[int, int], int], Scene]


def write_scenes(
    out: Path, count: int, side_px: int, seed: int, species: Species | None = None
) -> None:
    """Without `species`, every scene has one of its own."""
    _write_set(out, count, side_px, seed, partial(random_scene, species=species))


def write_lab_scenes(out: Path, count: int, side_px: int, seed: int, real: RealParts) -> None:
    _write_set(out, count, side_px, seed, partial(random_lab_scene, real=real))


def _write_set(out: Path, count: int, side_px: int, seed: int, draw: _Drawer) -> None:
    pictures = draw_all(partial(_write_scene, out, side_px, seed, draw), count)
    write_coco(out / "instances.json", pictures, "Synthetic scenes with exact labels")


def draw_all(draw: Callable[[int], T], count: int) -> list[T]:
    if count < _SCENES_WORTH_A_POOL:
        return [draw(index) for index in tracked(range(count), "drawing")]
    context = multiprocessing.get_context("spawn")
    with context.Pool(initializer=cv2.setNumThreads, initargs=(1,)) as pool:
        # Each chunk carries `draw` along, and with it any pool of seeds and backgrounds.
        drawn = pool.imap(draw, range(count), chunksize=64)
        return list(tracked(drawn, "drawing", total=count))


def save_scene(
    out: Path, jpeg: bytes, seed: int, index: int, size_wh: tuple[int, int]
) -> dict[str, Any]:
    """Returns its COCO `images` entry."""
    name = f"images/scene-{seed}-{index:06d}.jpg"
    (out / "images").mkdir(parents=True, exist_ok=True)
    (out / name).write_bytes(jpeg)
    return {"file_name": name, "width": size_wh[0], "height": size_wh[1]}


def _write_scene(
    out: Path, side_px: int, seed: int, draw: _Drawer, index: int
) -> tuple[dict[str, Any], Detections]:
    scene = draw((seed, index), side_px)
    image = save_scene(out, scene.jpeg, seed, index, (side_px, side_px))
    labels = scene.labels
    xyxy, body_xyxy = labels.xyxy.clip(0, side_px), labels.body_xyxy.clip(0, side_px)
    return image, replace(labels, xyxy=xyxy, body_xyxy=body_xyxy)
