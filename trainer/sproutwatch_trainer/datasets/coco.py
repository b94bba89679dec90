"""Writing labels as COCO. Other tools ignore the fields that are added here."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from sproutwatch.util.files import write_atomically
from sproutwatch.vision.coco import coco_dataset
from sproutwatch.vision.detections import CLASSES, Detections


def write_coco(
    path: Path, pictures: Iterable[tuple[dict[str, Any], Detections]], description: str
) -> None:
    """Each picture is its COCO `images` entry, less the id, and its labels."""
    annotated = (
        (image, [_annotation(labels, row) for row in range(len(labels))])
        for image, labels in pictures
    )
    dataset = coco_dataset(annotated, CLASSES, description)
    write_atomically(path, json.dumps(dataset).encode())


def _annotation(labels: Detections, row: int) -> dict[str, Any]:
    bbox, radicle_px = _xywh(labels.xyxy[row]), float(labels.radicle_px[row])
    path_xy = labels.radicle_xy[row].astype(float)
    return {
        "category_id": int(labels.germinated[row]) + 1,
        "class_unknown": bool(np.isnan(labels.germinated_p[row])),
        "bbox": bbox,
        "body_bbox": _xywh(labels.body_xyxy[row]),
        "radicle_px": None if np.isnan(radicle_px) else round(radicle_px, 2),
        "radicle_xy": path_xy.round(1).ravel().tolist() if np.isfinite(path_xy).all() else None,
        "area": round(bbox[2] * bbox[3], 1),
        "segmentation": [],
        "iscrowd": 0,
    }


def _xywh(xyxy: np.ndarray) -> list[float]:
    return [round(float(value), 2) for value in (*xyxy[:2], *(xyxy[2:] - xyxy[:2]))]
