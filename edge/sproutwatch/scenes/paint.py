"""Brushes shared by everything that is drawn. Pictures are float32 RGB in 0..1."""

import colorsys
from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

WHITE = np.ones(3, np.float32)
_NOISE_SIDE_PX = 256
_SUBPIXEL_BITS = 4


def hsv(hue_deg: float, saturation: float, value: float) -> np.ndarray:
    return np.array(colorsys.hsv_to_rgb(hue_deg / 360 % 1, saturation, value), np.float32)


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def sometimes(rng: Generator, chance: float, low: float, high: float) -> float:
    """A strength between `low` and `high` with this chance, else 0."""
    return rng.uniform(low, high) if rng.random() < chance else 0.0


def direction(angle_rad: float | np.ndarray) -> np.ndarray:
    return np.array([np.cos(angle_rad), np.sin(angle_rad)])


def blur(picture: np.ndarray, sigma_px: float) -> np.ndarray:
    return cv2.GaussianBlur(picture, (0, 0), sigma_px)


def ramp(values: np.ndarray) -> np.ndarray:
    return np.clip(values, 0, 1).astype(np.float32, copy=False)


@cache
def _noise_tile() -> np.ndarray:
    white = np.random.default_rng(0).standard_normal((_NOISE_SIDE_PX,) * 2, np.float32)
    smooth = blur(white, 2.0)
    return smooth / smooth.std()


def noise(
    rng: Generator, size_wh: tuple[int, int], grain_px: float, stretch: float = 1, turn: bool = True
) -> np.ndarray:
    """Smooth noise of unit variance, with blobs about `grain_px` wide and `stretch` as long."""
    cos, sin = direction(rng.uniform(0, np.pi) if turn else 0) * 4 / grain_px
    x0, y0 = rng.uniform(0, _NOISE_SIDE_PX, 2)
    to_tile = np.array([[cos / stretch, sin / stretch, x0], [-sin, cos, y0]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(_noise_tile(), to_tile, size_wh, flags=flags, borderMode=cv2.BORDER_WRAP)


def fill(size_wh: tuple[int, int], *polygons_xy: np.ndarray) -> np.ndarray:
    """Coverage of the polygons, with soft edges."""
    mask = np.zeros(size_wh[::-1], np.uint8)
    for polygon in polygons_xy:
        cv2.fillPoly(mask, [_fixed_point(polygon)], 255, cv2.LINE_AA, _SUBPIXEL_BITS)
    return mask * np.float32(1 / 255)


def stroke(size_wh: tuple[int, int], lines_xy: list[np.ndarray], width_px: int = 1) -> np.ndarray:
    mask = np.zeros(size_wh[::-1], np.uint8)
    lines = [_fixed_point(line) for line in lines_xy]
    cv2.polylines(mask, lines, False, 255, width_px, cv2.LINE_AA, _SUBPIXEL_BITS)
    return mask * np.float32(1 / 255)


def wander(
    rng: Generator, start_xy: np.ndarray, heading_rad: float, length_px: float, curl: float
) -> np.ndarray:
    """A smoothly turning line, one point a pixel; `curl` is its typical turn in radians a pixel."""
    steps = np.arange(int(length_px) + 2)
    knots = np.arange(0, len(steps) + 14, 14)
    headings = heading_rad + np.cumsum(np.interp(steps, knots, rng.normal(0, curl, len(knots))))
    moves = np.stack([np.cos(headings), np.sin(headings)], axis=1)
    return start_xy + np.cumsum(moves, axis=0) - moves[0]


def tint(picture: np.ndarray, colour: np.ndarray, coverage: np.ndarray) -> None:
    """Blend `colour`, one colour or a picture, into `picture` in place."""
    weights = cv2.merge([coverage.astype(np.float32, copy=False)] * picture.shape[2])
    if colour.ndim == 1:
        colour = flat(picture.shape[1::-1], colour)
    picture += weights * (colour - picture)


def shade(picture: np.ndarray, gain: np.ndarray) -> np.ndarray:
    return picture * cv2.merge([gain.astype(np.float32, copy=False)] * picture.shape[2])


def flat(size_wh: tuple[int, ...], colour: np.ndarray) -> np.ndarray:
    # Repeating whole rows is many times faster than broadcasting over three channels.
    row = np.tile(colour.astype(np.float32), (1, size_wh[0], 1))
    return np.repeat(row, size_wh[1], axis=0)


def to_uint8(picture: np.ndarray) -> np.ndarray:
    return cv2.convertScaleAbs(picture, alpha=255)


def _fixed_point(points_xy: np.ndarray) -> np.ndarray:
    return np.round(points_xy * (1 << _SUBPIXEL_BITS)).astype(np.int32)
