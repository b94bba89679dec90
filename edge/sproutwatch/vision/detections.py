"""The seeds in one picture, whether a model found them or a label states them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace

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

    @classmethod
    def joined(cls, parts: Sequence[Detections]) -> Detections:
        names = [column.name for column in fields(cls)]
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in names))

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, rows: np.ndarray | list[int]) -> Detections:
        return Detections(*(getattr(self, column.name)[rows] for column in fields(self)))

    def moved(self, zoom: float, shift_xy: np.ndarray) -> Detections:
        """In a picture where a point of this one lies at `point * zoom + shift_xy`."""
        zoom32, shift_xy = np.float32(zoom), shift_xy.astype(np.float32)
        return replace(
            self,
            xyxy=self.xyxy * zoom32 + np.tile(shift_xy, 2),
            body_xyxy=self.body_xyxy * zoom32 + np.tile(shift_xy, 2),
            radicle_px=self.radicle_px * zoom32,
            radicle_xy=self.radicle_xy * zoom32 + shift_xy,
        )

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

    @property
    def tight_xyxy(self) -> np.ndarray:
        """The box of each seed itself, without the margin."""
        return np.c_[self.centres_xy - self.body_wh / 2, self.centres_xy + self.body_wh / 2]

    @property
    def girths_px(self) -> np.ndarray:
        """For each seed, the side of a square with the area of its box."""
        return np.sqrt(self.body_wh.prod(axis=1))


def log_odds(chance: np.ndarray) -> np.ndarray:
    chance = chance.astype(float).clip(1e-5, 1 - 1e-5)
    return np.log(chance / (1 - chance))


def chances(logits: np.ndarray) -> np.ndarray:
    return (1 / (1 + np.exp(-logits))).astype(np.float32)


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
