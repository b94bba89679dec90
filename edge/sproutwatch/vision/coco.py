"""Seed outlines in COCO's format."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from sproutwatch.vision.instances import Instance


def coco_annotation(instance: Instance) -> dict[str, Any]:
    """Less the ids. Other tools ignore `whole_segmentation`; it is empty if nothing is hidden."""
    near_xy, far_xy = instance.xyxy.reshape(2, 2)
    annotation = {
        "segmentation": [_listed(ring_xy) for ring_xy in instance.rings_xy],
        "bbox": _listed(np.concatenate([near_xy, far_xy - near_xy])),
        "area": round(instance.area_px2, 1),
        "iscrowd": 0,
        "score": round(instance.score, 6),
    }
    if instance.whole_xy is not None:
        hidden = instance.hidden_share > 0
        annotation["whole_segmentation"] = [_listed(instance.whole_xy)] if hidden else []
    return annotation


def coco_dataset(
    pictures: Iterable[tuple[dict[str, Any], list[dict[str, Any]]]],
    classes: Iterable[str],
    description: str,
) -> dict[str, Any]:
    """Each picture is its `images` entry and its annotations, all less their own ids."""
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    for image_id, (image, rows) in enumerate(pictures, 1):
        images.append({"id": image_id} | image)
        numbered = enumerate(rows, len(annotations) + 1)
        annotations += [{"id": number, "image_id": image_id} | row for number, row in numbered]
    return {
        "info": {"description": description},
        "licenses": [],
        "categories": [{"id": index, "name": name} for index, name in enumerate(classes, 1)],
        "images": images,
        "annotations": annotations,
    }


def coco_annotations(instances: Iterable[Instance], classes: Iterable[str]) -> list[dict[str, Any]]:
    ids = {name: index for index, name in enumerate(classes, 1)}
    return [{"category_id": ids[one.name]} | coco_annotation(one) for one in instances]


def _listed(values: np.ndarray) -> list[float]:
    return values.astype(float).round(2).ravel().tolist()
