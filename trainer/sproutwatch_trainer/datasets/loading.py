"""Reading labelled folders."""

import json
import re
from collections import defaultdict
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from sproutwatch.detections import Detections
from sproutwatch.errors import SproutwatchError
from sproutwatch_trainer.datasets.sample import Sample


def load_samples(folder: Path) -> list[Sample]:
    if (folder / "instances.json").is_file():
        return _load_coco(folder)
    samples = [_load_voc(path) for path in sorted(folder.rglob("true_ann/*.xml"))]
    if not samples:
        raise SproutwatchError(f"{folder} holds neither instances.json nor true_ann/*.xml")
    return samples


def _load_coco(folder: Path) -> list[Sample]:
    dataset = json.loads((folder / "instances.json").read_bytes())
    names = {category["id"]: category["name"] for category in dataset["categories"]}
    by_image = defaultdict(list)
    for annotation in dataset["annotations"]:
        by_image[annotation["image_id"]].append(annotation)
    samples = []
    for image in dataset["images"]:
        rows, path = by_image[image["id"]], folder / image["file_name"]
        labels = Detections.from_labels(
            _xyxy([row["bbox"] for row in rows]),
            [names[row["category_id"]] == "germinated" for row in rows],
            _xyxy([row.get("body_bbox", row["bbox"]) for row in rows]),
            [row.get("radicle_px") for row in rows],
        )
        samples.append(Sample(path, labels, path.stem))
    return samples


def _xyxy(xywh: list[list[float]]) -> np.ndarray:
    boxes = np.array(xywh).reshape(-1, 4)
    return np.c_[boxes[:, :2], boxes[:, :2] + boxes[:, 2:]]


def _load_voc(path: Path) -> Sample:
    objects = ElementTree.parse(path).findall("object")
    edges = ("xmin", "ymin", "xmax", "ymax")
    xyxy = [[float(item.findtext(f"bndbox/{edge}", "")) for edge in edges] for item in objects]
    germinated = [item.findtext("name", "").endswith("_el") for item in objects]
    image = path.parent.parent / "img" / f"{path.stem}.jpg"
    dish = re.sub(r"_img\d+$", "", path.stem)
    return Sample(image, Detections.from_labels(xyxy, germinated, xyxy), dish)
