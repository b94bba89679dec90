"""Whether a picture's labels can be right."""

from dataclasses import replace

import numpy as np

from sproutwatch.errors import SproutwatchError
from sproutwatch.vision.detections import BOX_MARGIN_PX, Detections, box_iou

_REPEAT_IOU = 0.98


def checked_labels(
    labels: Detections, size_wh: tuple[int, ...], stated_wh: tuple[int, ...] | None
) -> Detections:
    """The labels, clipped to the picture. A fault raises an error that names each bad box."""
    if stated_wh and stated_wh != size_wh:
        sizes = "{}×{}, and the picture is {}×{}".format(*stated_wh, *size_wh)
        raise SproutwatchError(f"the labels are for a picture of {sizes}")
    limits = np.array(size_wh * 2, np.float32)
    faults = [
        f"box {row + 1} ({', '.join(f'{edge:g}' for edge in labels.xyxy[row])}) {fault}"
        for fault, rows in _faults(labels, limits).items()
        for row in np.flatnonzero(rows)
    ]
    if faults:
        raise SproutwatchError("; ".join(faults))
    return replace(
        labels, xyxy=labels.xyxy.clip(0, limits), body_xyxy=labels.body_xyxy.clip(0, limits)
    )


def _faults(labels: Detections, limits: np.ndarray) -> dict[str, np.ndarray]:
    boxes = np.stack([labels.xyxy, labels.body_xyxy])
    if not np.isfinite(boxes).all():
        return {"is not made of numbers": ~np.isfinite(boxes).all(axis=(0, 2))}
    inside = boxes.clip(0, limits)
    outside = (np.abs(boxes - inside) > 2 * BOX_MARGIN_PX).any(axis=(0, 2))
    return {
        "lies outside the picture": outside,
        "has no area": (inside[..., 2:] - inside[..., :2] < 1).any(axis=(0, 2)) & ~outside,
        "repeats another": np.tril(box_iou(boxes[1], boxes[1]) > _REPEAT_IOU, -1).any(axis=1),
    }
