"""Writing synthetic scenes as a COCO data set."""

import json
import multiprocessing
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from sproutwatch.detections import BOX_MARGIN_PX, CLASSES, Detections
from sproutwatch.files import write_atomically
from sproutwatch.scenes.single import random_scene


def write_scenes(
    out: Path, count: int, side_px: int, seed: int, on_scene: Callable[[], None] = lambda: None
) -> None:
    (out / "images").mkdir(parents=True, exist_ok=True)
    images, annotations = [], []
    context = multiprocessing.get_context("spawn")
    with context.Pool(initializer=cv2.setNumThreads, initargs=(1,)) as pool:
        drawn = pool.imap(partial(_write_scene, out, side_px, seed), range(count), chunksize=16)
        for index, (name, labels) in enumerate(drawn):
            images.append({"id": index, "file_name": name, "width": side_px, "height": side_px})
            for row in range(len(labels)):
                annotations.append(_annotation(labels, row, index, len(annotations) + 1))
            on_scene()
    categories = [{"id": index + 1, "name": name} for index, name in enumerate(CLASSES)]
    dataset = {"images": images, "annotations": annotations, "categories": categories}
    write_atomically(out / "instances.json", json.dumps(dataset).encode())


def _write_scene(out: Path, side_px: int, seed: int, index: int) -> tuple[str, Detections]:
    scene = random_scene((seed, index), side_px)
    name = f"images/scene-{seed}-{index:06d}.jpg"
    (out / name).write_bytes(scene.jpeg)
    labels = scene.labels
    xyxy, body_xyxy = labels.xyxy.clip(0, side_px), labels.body_xyxy.clip(0, side_px)
    cut_off = (np.abs(xyxy - labels.xyxy) > BOX_MARGIN_PX).any(axis=1)
    radicle_px = np.where(cut_off & labels.germinated, np.nan, labels.radicle_px)
    return name, Detections.from_labels(xyxy, labels.germinated, body_xyxy, radicle_px)


def _annotation(labels: Detections, row: int, image_id: int, annotation_id: int) -> dict:
    bbox, radicle_px = _xywh(labels.xyxy[row]), float(labels.radicle_px[row])
    return {
        "id": annotation_id,
        "image_id": image_id,
        "category_id": int(labels.germinated[row]) + 1,
        "bbox": bbox,
        "body_bbox": _xywh(labels.body_xyxy[row]),
        "radicle_px": None if np.isnan(radicle_px) else round(radicle_px, 2),
        "area": round(bbox[2] * bbox[3], 1),
        "iscrowd": 0,
    }


def _xywh(xyxy: np.ndarray) -> list[float]:
    return [round(float(value), 2) for value in (*xyxy[:2], *(xyxy[2:] - xyxy[:2]))]
