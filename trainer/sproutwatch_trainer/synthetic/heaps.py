"""Where loose seeds lie: scattered under the rule of Yang et al. (2021), or pushed into heaps."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
from numpy.random import Generator

from sproutwatch.scenes.paint import direction
from sproutwatch_trainer.synthetic.cutouts import Cutout

_TRIES, _FAILURES_WHEN_FULL = 40, 6
_DIRECTIONS = 14
_REACHES = np.geomspace(0.12, 1.25, 26)


@dataclass(frozen=True)
class Placed:
    cutout: Cutout
    heading_rad: float
    zoom: float
    centre_xy: np.ndarray

    @cached_property
    def linear(self) -> np.ndarray:
        cos, sin = direction(self.heading_rad) * self.zoom
        return np.array([[cos, -sin], [sin, cos]])

    @cached_property
    def outline_xy(self) -> np.ndarray:
        return self.cutout.body.outline_xy @ self.linear.T + self.centre_xy

    @cached_property
    def diagonal_px(self) -> float:
        return float(np.hypot(*np.ptp(self.outline_xy, axis=0)))


def scatter_apart(
    rng: Generator, seeds: Iterable[Placed], size_wh: tuple[int, int], ratio: float
) -> list[Placed]:
    """No two centres are closer than `ratio` times the sum of their boxes' diagonals.

    It ends with `seeds`, or when the picture is full.
    """
    placed: list[Placed] = []
    centres, diagonals_px, failures = np.empty(0, complex), np.empty(0), 0
    for seed in seeds:
        tries = rng.random(_TRIES) * size_wh[0] + 1j * rng.random(_TRIES) * size_wh[1]
        least_px = ratio * (diagonals_px + seed.diagonal_px)
        free = tries[(np.abs(tries[:, None] - centres) >= least_px).all(axis=1)]
        if len(free):
            placed.append(replace(seed, centre_xy=np.array([free[0].real, free[0].imag])))
            centres = np.append(centres, free[0])
            diagonals_px = np.append(diagonals_px, seed.diagonal_px)
        elif (failures := failures + 1) == _FAILURES_WHEN_FULL:
            break
    return placed


def push_together(
    rng: Generator, seeds: Iterable[Placed], size_wh: tuple[int, int], closeness: float
) -> list[Placed]:
    """Seeds that touch, often side by side, as the distance rule never lays long grains.

    With a `closeness` of 1 they just touch; at 0.7 they overlap by 0.3 of their radius.
    """
    heap = _Heap(rng, size_wh, closeness)
    for seed in seeds:
        if not heap.add(seed):
            break
    return [heap.placed[at] for at in rng.permutation(len(heap.placed))]


class _Heap:
    def __init__(self, rng: Generator, size_wh: tuple[int, int], closeness: float) -> None:
        self.placed: list[Placed] = []
        self._rng, self._size_wh, self._closeness = rng, np.array(size_wh), closeness
        self._taken = np.zeros(size_wh[::-1], np.uint8)
        self._middle_xy = self._size_wh * rng.uniform(0.25, 0.75, 2)
        self._with_room: list[Placed] = []
        self._tight = rng.random() < 0.65

    def add(self, seed: Placed) -> bool:
        """Whether there was room."""
        laid = None if self.placed else replace(seed, centre_xy=self._middle_xy)
        while laid is None and self._with_room:
            at = 0 if self._tight else self._rng.integers(len(self._with_room))
            if (laid := self._beside(self._with_room[at], seed)) is None:
                del self._with_room[at]
        if laid is not None:
            cv2.fillPoly(self._taken, [(laid.outline_xy - 0.5).round().astype(np.int32)], 1)
            self.placed.append(laid)
            self._with_room.append(laid)
        return laid is not None

    def _beside(self, neighbour: Placed, seed: Placed) -> Placed | None:
        rng = self._rng
        if rng.random() < 0.55:
            seed = replace(seed, heading_rad=neighbour.heading_rad + rng.normal(0, 0.15))
        rim_xy = (seed.outline_xy - seed.centre_xy)[::2] * self._closeness * rng.uniform(0.93, 1.05)
        probes_xy = np.concatenate([rim_xy, rim_xy[::4] / 2, [[0, 0]]])
        turns_rad = rng.uniform(0, 7) + np.arange(_DIRECTIONS) * 2 * np.pi / _DIRECTIONS
        reaches_px = _REACHES * (neighbour.diagonal_px + seed.diagonal_px) / 2
        steps_xy = (reaches_px[:, None, None] * direction(turns_rad).T).reshape(-1, 2)
        tries_xy = neighbour.centre_xy + steps_xy
        tries_xy = tries_xy[((tries_xy > 0) & (tries_xy < self._size_wh)).all(axis=1)]
        xs, ys = ((tries_xy[:, axis, None] + probes_xy[:, axis]).astype(int) for axis in (0, 1))
        cells = np.ravel_multi_index((ys, xs), self._taken.shape, mode="clip")
        free_xy = tries_xy[~self._taken.take(cells).any(axis=1)]
        return replace(seed, centre_xy=free_xy[0]) if len(free_xy) else None
