"""Labels that outline each seed: COCO polygons and run lengths, and LabelMe shapes."""

from pathlib import Path
from typing import Any

import numpy as np
from pycocotools import mask as coco_masks

from sproutwatch.errors import SproutwatchError
from sproutwatch.scenes.paint import direction
from sproutwatch.util.images import read_rgb
from sproutwatch.vision.detections import BOX_MARGIN_PX, Detections
from sproutwatch.vision.instances import Instance, boxes_of, largest_first, trace_rings
from sproutwatch_trainer.datasets.checking import checked_labels
from sproutwatch_trainer.datasets.names import dish_and_frame, is_scene
from sproutwatch_trainer.datasets.sample import Sample

_MARGIN_XYXY = BOX_MARGIN_PX * np.array([-1, -1, 1, 1])


def boxed(xyxy: np.ndarray) -> Detections:
    """Tight boxes as the detector's labels: with its margin, and with germination unknown."""
    return Detections.from_labels(xyxy + _MARGIN_XYXY, [np.nan] * len(xyxy), xyxy + _MARGIN_XYXY)


def outlined_sample(
    picture: Path, instances: list[Instance], stated_wh: Any, dish_pattern: str | None
) -> Sample:
    """Each photo shows other seeds, so it is a dish of its own unless a pattern says otherwise."""
    labels = boxed(boxes_of(instances))
    stated = tuple(int(side) for side in stated_wh) if all(stated_wh) else None
    checked_labels(labels, read_rgb(picture).shape[1::-1], stated)
    dish = dish_and_frame(picture, dish_pattern)[0] if dish_pattern else picture.stem
    return Sample(picture, labels, dish, synthetic=is_scene(picture), instances=instances)


def coco_instance(row: dict[str, Any], name: str) -> Instance:
    if row.get("iscrowd") and not isinstance(row["segmentation"], dict):
        raise SproutwatchError(f"annotation {row['id']} outlines a crowd, not one seed")
    rings_xy = _checked(_coco_rings(row.get("segmentation") or []), f"annotation {row['id']}")
    whole = row.get("whole_segmentation")
    whole_xy = None if whole is None else (_coco_rings(whole) or rings_xy)[0]
    return Instance(rings_xy, whole_xy, name)


def labelme_instances(shapes: list[dict[str, Any]]) -> list[Instance]:
    """Shapes with the same label and `group_id` are parts of one seed."""
    seeds: dict[tuple[str, object], list[np.ndarray]] = {}
    for number, shape in enumerate(shapes, 1):
        group = f"shape {number}" if shape.get("group_id") is None else shape["group_id"]
        ring = _checked([_labelme_ring(shape, number)], f"shape {number}")
        seeds.setdefault((shape["label"], group), []).extend(ring)
    return [Instance(largest_first(rings), name=name) for (name, _), rings in seeds.items()]


def _coco_rings(segmentation: list[list[float]] | dict[str, Any]) -> list[np.ndarray]:
    if isinstance(segmentation, list):
        return largest_first(np.array(ring, np.float32).reshape(-1, 2) for ring in segmentation)
    if isinstance(segmentation["counts"], list):
        segmentation = coco_masks.frPyObjects(segmentation, *segmentation["size"])
    x, y, width, height = coco_masks.toBbox(segmentation).astype(int)
    window = coco_masks.decode(segmentation)[y : y + height, x : x + width]
    return [ring + np.array([x, y], np.float32) for ring in trace_rings(window)] if width else []


def _labelme_ring(shape: dict[str, Any], number: int) -> np.ndarray:
    kind, points_xy = shape.get("shape_type") or "polygon", np.array(shape["points"], np.float32)
    if kind == "circle":
        radius_px = np.linalg.norm(points_xy[1] - points_xy[0])
        return points_xy[0] + radius_px * direction(np.arange(48) * np.pi / 24).T
    if kind != "polygon":
        raise SproutwatchError(f"shape {number} is a {kind}; draw seeds as polygons or circles")
    return points_xy


def _checked(rings_xy: list[np.ndarray], what: str) -> list[np.ndarray]:
    rings_xy = [ring_xy for ring_xy in rings_xy if len(ring_xy) >= 3]
    if not rings_xy or not Instance(rings_xy).area_px2 > 0:
        raise SproutwatchError(f"{what} has no mask")
    return rings_xy
