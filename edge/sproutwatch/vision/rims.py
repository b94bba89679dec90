"""Finding the rims of dishes, with no size or position given.

A rim is a closed line along which the picture's edges all run with the line. Only the direction
of an edge counts, not its sign, so any table, paper or light will do, and wood grain cancels out.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from sproutwatch.experiment import Shape

MIN_RADIUS_PX = 90
_SEARCH_RADIUS_PX = 40
_SEARCH_RADII_PX = _SEARCH_RADIUS_PX / 1.055 ** np.arange(18)
_REFINE_RADIUS_PX = 80
_RAYS = 64
_MIN_SEARCH_SCORE = 0.16
_MIN_SUPPORT = 0.2


@dataclass(frozen=True)
class Rim:
    """In the frame's pixels. For a square dish or a tray, the radius is half the width."""

    x: float
    y: float
    radius_px: float

    def holds(self, places_xy: np.ndarray, shape: Shape, share: float = 1) -> np.ndarray:
        """Which places lie within this share of the radius."""
        offsets_xy = places_xy - (self.x, self.y)
        away_px = np.linalg.norm(offsets_xy, 2 if shape == "round" else np.inf, axis=1)
        return away_px < share * self.radius_px


class RimSearch(NamedTuple):
    """`merit` says how much of the picture the outlines explain, and how well."""

    merit: float
    rims: list[Rim]


def find_rims(rgb: np.ndarray, largest_radius_px: float, shape: Shape) -> RimSearch:
    """Dishes of one size, between 0.4 and 1 times `largest_radius_px`."""
    if largest_radius_px < MIN_RADIUS_PX:
        return RimSearch(0, [])
    zoom = _SEARCH_RADIUS_PX / largest_radius_px
    # By the calmest part, since at this size a crowded dish is little else than seeds' edges.
    field = _edge_field(shrink(rgb, zoom), quantile=0.15, times=20)
    centres_xy, radius_px = _search(field, shape, MIN_RADIUS_PX * zoom)
    if not centres_xy:
        return RimSearch(0, [])
    fine_zoom = _REFINE_RADIUS_PX / radius_px * zoom
    field = _edge_field(shrink(rgb, fine_zoom), quantile=0.5, times=6)
    fits = np.array([_refine(field, (xy + 0.5) / zoom * fine_zoom, shape) for xy in centres_xy])
    fits = fits[fits[:, 3] >= _MIN_SUPPORT]
    if not len(fits):
        return RimSearch(0, [])
    # Dishes are alike, and their median is steadier than any one rim's many rings.
    typical_px = round(float(np.median(fits[:, 2]) / fine_zoom), 1)
    rims = [Rim(x, y, typical_px) for x, y in (fits[:, :2] / fine_zoom).round(1).tolist()]
    return RimSearch(float((fits[:, 3] ** 3).sum()) * typical_px**2, rims)


def shrink(rgb: np.ndarray, zoom: float) -> np.ndarray:
    """Resize without aliasing. Halving first is several times faster than one odd step."""
    size_wh = (max(round(rgb.shape[1] * zoom), 1), max(round(rgb.shape[0] * zoom), 1))
    while rgb.shape[1] >= 2 * size_wh[0]:
        rgb = cv2.resize(rgb, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_LINEAR)
    return cv2.resize(rgb, size_wh, interpolation=cv2.INTER_LINEAR)


def _edge_field(rgb: np.ndarray, quantile: float, times: float) -> np.ndarray:
    """Cosine and sine of twice each edge's direction, fading to 0 where the edge is weak.

    Weak is under `times` that `quantile` of the picture's edges.
    """
    cos, sin = np.zeros((2, *rgb.shape[:2]), np.float32)
    for channel in cv2.split(cv2.GaussianBlur(rgb, (3, 3), 0.6)):
        dx, dy = (cv2.Sobel(channel, cv2.CV_32F, *order) for order in ((1, 0), (0, 1)))
        cos += dx * dx - dy * dy
        sin += 2 * dx * dy
    strength = cv2.magnitude(cos, sin)
    strength += times * float(np.quantile(strength[::4, ::4], quantile)) + 300
    return cv2.merge([cos / strength, sin / strength])


@lru_cache
def _unit_outline(shape: Shape, points: int) -> tuple[np.ndarray, np.ndarray]:
    """Points round a dish of radius 1, and the outward normal at each, as complex numbers."""
    rays = np.exp(2j * np.pi * (np.arange(points) + 0.5) / points)
    if shape == "round":
        return rays, rays
    upright = np.abs(rays.real) > np.abs(rays.imag)
    normals = np.where(upright, np.sign(rays.real), 1j * np.sign(rays.imag))
    return rays / np.maximum(np.abs(rays.real), np.abs(rays.imag)), normals


@lru_cache(maxsize=2)
def _ring_spectra(shape: Shape, size_hw: tuple[int, int]) -> list[np.ndarray]:
    points, normals = _unit_outline(shape, 720)
    spectra = []
    for radius_px in _SEARCH_RADII_PX:
        kernel = np.zeros(size_hw, complex)
        rows, columns = (
            np.round(part * radius_px).astype(int) for part in (points.imag, points.real)
        )
        np.add.at(kernel, (rows, columns), normals**2 / len(points))
        # A ring is the same when turned by half, so its spectrum is real.
        spectra.append(np.fft.rfft2([kernel.real, kernel.imag]).real.astype(np.float32))
    return spectra


def _search(field: np.ndarray, shape: Shape, least_px: float) -> tuple[list[np.ndarray], float]:
    """Rough centres, and the radius that explains the most rims."""
    height, width = field.shape[:2]
    size_hw = tuple(cv2.getOptimalDFTSize(side + _SEARCH_RADIUS_PX + 2) for side in (height, width))
    spectrum = np.fft.rfft2(field.transpose(2, 0, 1), size_hw).astype(np.complex64)
    best: tuple[float, list[np.ndarray], float] = (0, [], 0)
    for radius_px, ring in zip(_SEARCH_RADII_PX, _ring_spectra(shape, size_hw), strict=True):
        if radius_px >= least_px:
            scores = np.fft.irfft2((spectrum * ring).sum(axis=0), size_hw)[:height, :width]
            centres_xy, peaks = _peaks(scores.astype(np.float32), radius_px)
            # Cubed, so that a few true rims outweigh many chance ones.
            merit = float(np.sum(np.power(peaks, 3))) * radius_px
            best = max(best, (merit, centres_xy, radius_px), key=lambda entry: entry[0])
    return best[1], best[2]


def _peaks(scores: np.ndarray, radius_px: float) -> tuple[list[np.ndarray], list[float]]:
    centres_xy: list[np.ndarray] = []
    peaks: list[float] = []
    while True:
        _, peak, _, place = cv2.minMaxLoc(scores)
        if peak < _MIN_SEARCH_SCORE:
            return centres_xy, peaks
        centres_xy.append(np.array(place, float))
        peaks.append(peak)
        cv2.circle(scores, place, round(1.75 * radius_px), 0, -1)


def _refine(field: np.ndarray, centre_xy: np.ndarray, shape: Shape) -> np.ndarray:
    """Centre and radius of the outermost good ring, and how well most of the rim shows."""
    points, normals = _unit_outline(shape, _RAYS)
    outward_px = np.arange(-18, 26)
    places = complex(*centre_xy - 0.5) + points[:, None] * _REFINE_RADIUS_PX
    places = places + normals[:, None] * outward_px
    maps = (places.real.astype(np.float32), places.imag.astype(np.float32))
    edges = cv2.remap(field, *maps, cv2.INTER_LINEAR)
    along = edges[..., 0] * (normals**2).real[:, None] + edges[..., 1] * (normals**2).imag[:, None]
    shifts = np.add.outer(np.arange(-5, 6), 1j * np.arange(-5, 6)).ravel()
    starts = np.round((shifts[:, None] * normals.conj()).real).astype(int) + 8
    windows = np.lib.stride_tricks.sliding_window_view(along.astype(np.float32), 28, axis=1)
    rings = windows[np.arange(_RAYS), starts]  # shift, ray, radius
    scores = rings.mean(axis=1)
    profile = np.r_[scores.max(axis=0), -1]
    crest = (profile[1:-1] >= profile[:-2]) & (profile[1:-1] >= profile[2:])
    # A square that is too large and off centre still has two sides right.
    least = (0.5 if shape == "round" else 0.7) * profile.max()
    good = np.flatnonzero(crest & (profile[1:-1] >= least)) + 1
    ring = good[-1] if len(good) else profile.argmax()
    best_shift, best_ring = np.unravel_index(scores.argmax(), scores.shape)
    # The gap between four dishes touches their rims, but only in four places.
    near = rings[best_shift, :, max(best_ring - 1, 0) : best_ring + 2].max(axis=1)
    support = np.quantile(near, 0.25)
    shift = shifts[scores[:, ring].argmax()]
    radius_px = _REFINE_RADIUS_PX + outward_px[ring + 8]
    return np.array([centre_xy[0] + shift.real, centre_xy[1] + shift.imag, radius_px, support])
