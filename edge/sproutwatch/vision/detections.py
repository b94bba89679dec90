"""The seeds in one picture, whether a model found them or a label states them."""

from __future__ import annotations

from dataclasses import dataclass, field, fields

import numpy as np

CLASSES = ("ungerminated", "germinated")
# Boxes leave this much room round a seed, since the public germination labels are loose too.
BOX_MARGIN_PX = 8.0
RADICLE_POINTS = 12


@dataclass(frozen=True)
class Detections:
    """One row a seed. `xyxy` holds seed and radicle; `body_xyxy` holds the seed alone.

    `radicle_xy` holds `RADICLE_POINTS` places, evenly from the coat to the tip. It and
    `radicle_px` are NaN where they are not known.
    """

    xyxy: np.ndarray
    body_xyxy: np.ndarray
    scores: np.ndarray
    germinated_p: np.ndarray
    radicle_px: np.ndarray
    radicle_xy: np.ndarray = field(default_factory=lambda: np.empty(0))

    def __post_init__(self) -> None:
        if self.radicle_xy.ndim == 1:
            unknown = np.full((len(self), RADICLE_POINTS, 2), np.nan, np.float32)
            object.__setattr__(self, "radicle_xy", unknown)

    @classmethod
    def from_labels(
        cls,
        xyxy: object,
        germinated: object,
        body_xyxy: object,
        radicle_px: object = np.nan,
        radicle_xy: object = (),
    ) -> Detections:
        classes = np.asarray(germinated, np.float32)
        return cls(
            np.asarray(xyxy, np.float32).reshape(-1, 4),
            np.asarray(body_xyxy, np.float32).reshape(-1, 4),
            np.ones_like(classes),
            classes,
            np.zeros_like(classes) + np.asarray(radicle_px, np.float32),
            np.asarray(radicle_xy, np.float32),
        )

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, rows: np.ndarray | list[int]) -> Detections:
        return Detections(*(getattr(self, column.name)[rows] for column in fields(self)))

    @property
    def germinated(self) -> np.ndarray:
        return self.germinated_p >= 0.5

    @property
    def class_scores(self) -> np.ndarray:
        """For each seed and each of `CLASSES`, the chance that it is a seed of that class."""
        return self.scores[:, None] * np.stack([1 - self.germinated_p, self.germinated_p], axis=1)

    @property
    def centres_xy(self) -> np.ndarray:
        return (self.body_xyxy[:, :2] + self.body_xyxy[:, 2:]) / 2

    @property
    def body_wh(self) -> np.ndarray:
        """Width and height of each seed itself, without the box's margin."""
        return np.maximum(self.body_xyxy[:, 2:] - self.body_xyxy[:, :2] - 2 * BOX_MARGIN_PX, 1)


def box_areas(xyxy: np.ndarray) -> np.ndarray:
    return np.prod(xyxy[:, 2:] - xyxy[:, :2], axis=1)


def box_intersections(a_xyxy: np.ndarray, b_xyxy: np.ndarray) -> np.ndarray:
    near = np.maximum(a_xyxy[:, None, :2], b_xyxy[None, :, :2])
    far = np.minimum(a_xyxy[:, None, 2:], b_xyxy[None, :, 2:])
    return np.prod(np.maximum(far - near, 0), axis=2)


def box_iou(a_xyxy: np.ndarray, b_xyxy: np.ndarray) -> np.ndarray:
    shared = box_intersections(a_xyxy, b_xyxy)
    union = box_areas(a_xyxy)[:, None] + box_areas(b_xyxy)[None] - shared
    return shared / np.maximum(union, 1e-9)
