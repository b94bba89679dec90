"""Writing synthetic photos of loose seeds, with their masks, as a COCO data set."""

import json
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from sproutwatch.errors import SproutwatchError
from sproutwatch.util.files import write_atomically
from sproutwatch.util.images import list_pictures, read_rgb
from sproutwatch.vision.coco import coco_annotations, coco_dataset
from sproutwatch.vision.instances import SEED
from sproutwatch_trainer.synthetic.photos import Setting, random_photo
from sproutwatch_trainer.synthetic.scene_sets import draw_all, save_scene


def write_photos(out: Path, count: int, seed: int, setting: Setting) -> None:
    classes = sorted({cutout.name for cutout in setting.pool}) or [SEED]
    pictures = draw_all(partial(_write_photo, out, seed, setting, classes), count)
    dataset = coco_dataset(pictures, classes, "Synthetic photos with exact masks")
    write_atomically(out / "instances.json", json.dumps(dataset, separators=(",", ":")).encode())


def load_backgrounds(folder: Path) -> list[np.ndarray]:
    if backgrounds := [read_rgb(path) for path in list_pictures(folder)]:
        return backgrounds
    raise SproutwatchError(f"{folder} holds no pictures to use as backgrounds")


def _write_photo(
    out: Path, seed: int, setting: Setting, classes: list[str], index: int
) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    photo = random_photo((seed, index), setting)
    image = save_scene(out, photo.jpeg, seed, index, setting.size_wh)
    return image, coco_annotations(photo.instances, classes)
