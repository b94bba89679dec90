"""Seeds as outlines, whether a model found them or a label states them.

Coordinates are COCO's: the top left pixel spans 0..1.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

SEED = "seed"


@dataclass(frozen=True, eq=False)
class Instance:
    """`rings_xy` bound what can be seen of a seed, largest first.

    `whole_xy` takes in what other seeds hide as well, and is None where that is not known.
    """

    rings_xy: list[np.ndarray]
    whole_xy: np.ndarray | None = None
    name: str = SEED
    score: float = 1.0

    @property
    def outline_xy(self) -> np.ndarray:
        return self.rings_xy[0]

    @cached_property
    def xyxy(self) -> np.ndarray:
        points_xy = np.concatenate(self.rings_xy)
        return np.concatenate([points_xy.min(axis=0), points_xy.max(axis=0)])

    @cached_property
    def area_px2(self) -> float:
        return sum(map(ring_area_px2, self.rings_xy))

    @property
    def hidden_share(self) -> float:
        if self.whole_xy is None:
            return 0.0
        return max(0.0, 1 - self.area_px2 / max(ring_area_px2(self.whole_xy), 1e-9))

    def moved(self, zoom: float | np.ndarray, shift_xy: float | np.ndarray) -> "Instance":
        whole_xy = None if self.whole_xy is None else self.whole_xy * zoom + shift_xy
        rings_xy = [ring_xy * zoom + shift_xy for ring_xy in self.rings_xy]
        return replace(self, rings_xy=rings_xy, whole_xy=whole_xy)


def ring_area_px2(ring_xy: np.ndarray) -> float:
    return cv2.contourArea(ring_xy.astype(np.float32))


def largest_first(rings_xy: Iterable[np.ndarray]) -> list[np.ndarray]:
    return sorted(rings_xy, key=ring_area_px2, reverse=True)


def trace_rings(field: np.ndarray, level: float = 0.5) -> list[np.ndarray]:
    """Where `field` rises above `level`, to a fraction of a pixel; largest first, without holes."""
    from skimage.measure import find_contours

    # Mirrored about `level`, the border closes a ring exactly on the field's edge.
    padded = cv2.copyMakeBorder(field, 1, 1, 1, 1, cv2.BORDER_REPLICATE).astype(float) - level
    for edge in (padded[0], padded[-1], padded[:, 0], padded[:, -1]):
        edge[:] = -np.abs(edge) - 1e-9
    rings_xy = ((ring[:-1, ::-1] - 0.5).astype(np.float32) for ring in find_contours(padded, 0))
    return largest_first(ring for ring in rings_xy if cv2.contourArea(ring, oriented=True) > 0)


def resample(ring_xy: np.ndarray, points: int) -> np.ndarray:
    """The ring with evenly spaced points."""
    closed = np.concatenate([ring_xy, ring_xy[:1]])
    along_px = np.concatenate([[0], np.hypot(*(closed[1:] - closed[:-1]).T).cumsum()])
    at_px = np.arange(points) * (along_px[-1] / points)
    return np.array([np.interp(at_px, along_px, axis) for axis in closed.T], np.float32).T.copy()


def boxes_of(instances: Iterable[Instance]) -> np.ndarray:
    return np.array([one.xyxy for one in instances], np.float32).reshape(-1, 4)


def typical_girth_px(instances: Iterable[Instance]) -> float:
    """The diameter of a disc as large as the median seed. Models are scaled by it."""
    return float(2 * np.sqrt(np.median([one.area_px2 for one in instances]) / np.pi))
