"""Dry seeds that are ready to paste: drawn ones, or ones cut out of photos on a dark ground."""

from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from sproutwatch.errors import SproutwatchError
from sproutwatch.scenes.bodies import Body, draw_body
from sproutwatch.scenes.paint import blur, hsv, log_uniform, noise, ramp, shade, sometimes, tint
from sproutwatch.scenes.species import Species, random_species
from sproutwatch.util.images import list_pictures, read_rgb
from sproutwatch.vision.instances import SEED, resample, trace_rings

RING_POINTS = 48
_POOL_LENGTH_PX = 160
_MIN_AREA_PX2, _MIN_SOLIDITY, _MIN_CONTRAST = 60, 0.88, 30


@dataclass(frozen=True)
class Cutout:
    """`body.outline_xy` follows the very edge of its pixels, so it serves as the label."""

    body: Body
    name: str = SEED


@dataclass(frozen=True)
class Variety:
    """A species, and what a close photograph shows of it that the rig's camera does not."""

    species: Species
    bend: float
    freckles: float
    freckle_size: float
    freckle_rarity: float
    freckle_colour: np.ndarray
    hilum: float
    limb: float


def random_variety(rng: Generator, girth_px: float) -> Variety:
    """`girth_px` is the diameter of a disc of the seed's area."""
    aspect = [rng.uniform(1, 1.15), rng.uniform(1.15, 2), rng.uniform(2, 5)][
        rng.choice(3, p=[0.3, 0.4, 0.3])
    ]
    aspect = min(aspect, max(girth_px / 4, 1) ** 2)
    species = random_species(rng, girth_px * np.sqrt(aspect))
    species = replace(species, aspect=aspect, awn=0, squareness=rng.uniform(1.6, 3.0))
    if rng.random() < 0.55:  # pulses and oilseeds are smooth
        smooth = replace(species, lumps=rng.uniform(0.002, 0.02), spikes=0, beak=0, veins=0)
        species = replace(smooth, taper=species.taper / 3, squareness=rng.uniform(1.9, 2.4))
    if rng.random() < 0.2:  # and many are plain, which leaves little to see where they touch
        species = replace(species, mottling=0.1, embryo=0, pale_tip=0, coat_spread=0.03)
    return Variety(
        species,
        bend=sometimes(rng, 0.3, 0.1, 0.5) * (aspect > 1.3),
        freckles=sometimes(rng, 0.4, 0.3, 1),
        freckle_size=log_uniform(rng, 0.025, 0.25),
        freckle_rarity=rng.uniform(0, 2),
        freckle_colour=hsv(rng.uniform(-20, 60), rng.random(), rng.choice([0.08, 0.2, 0.5, 0.9])),
        hilum=sometimes(rng, 0.3, 0.5, 1),
        limb=sometimes(rng, 0.5, 0.1, 0.55),
    )


def draw_cutout(rng: Generator, variety: Variety) -> Cutout:
    body = draw_body(rng, variety.species, rng.uniform(0, 2 * np.pi))
    alpha, width_px = body.rgba[..., 3], body.size_px[1] * body.scale
    colour = shade(body.rgba[..., :3], 1 / np.maximum(alpha, 1e-3))
    _pattern(rng, variety, colour, width_px)
    if variety.limb:
        colour = shade(colour, 1 - 2 * variety.limb * ramp(1 - blur(alpha, width_px / 9)))
    rgba = np.dstack([shade(colour, alpha), alpha])
    if variety.bend:
        rgba = _bent(rgba, variety.bend * rng.uniform(-1, 1) * width_px)
    return Cutout(_outlined(rgba, body.scale))


def load_pool(folder: Path) -> list[Cutout]:
    """Every lone seed in the folder's photos. Each subfolder is a class, named after it."""
    pool = [
        Cutout(body, path.relative_to(folder).parts[0] if path.parent != folder else SEED)
        for path in list_pictures(folder)
        for body in cut_out(read_rgb(path))
    ]
    if not pool:
        raise SproutwatchError(f"{folder} holds no photo of seeds lying apart on a dark ground")
    # One factor for all keeps the classes' sizes in proportion.
    girth_px = np.median([np.sqrt(one.body.size_px.prod()) for one in pool])
    return [replace(one, body=scaled(one.body, 1 / girth_px)) for one in pool]


def scaled(body: Body, zoom: float) -> Body:
    return Body(body.rgba, body.scale / zoom, body.outline_xy * zoom)


def cut_out(rgb: np.ndarray) -> list[Body]:
    """Bright blobs, but for specks, seeds that the edge cuts, and seeds that touch each other."""
    value = blur(rgb.max(axis=2), 0.8)
    level, bright = cv2.threshold(value, 0, 1, cv2.THRESH_OTSU)
    if level + _MIN_CONTRAST / 2 > value.max() or bright.mean() > 0.6:
        return []
    contours, _ = cv2.findContours(bright, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    least_px2 = max(_MIN_AREA_PX2, 0.15 * max(map(cv2.contourArea, contours), default=0))
    return [_cut(rgb, one) for one in contours if _is_lone_seed(one, rgb.shape, least_px2)]


def _is_lone_seed(contour: np.ndarray, shape: tuple[int, ...], least_px2: float) -> bool:
    inside = contour.min() > 0 and (contour.max(axis=(0, 1)) + 1 < shape[1::-1]).all()
    solid_px2 = _MIN_SOLIDITY * cv2.contourArea(cv2.convexHull(contour))
    return inside and cv2.contourArea(contour) >= max(least_px2, solid_px2)


def _cut(rgb: np.ndarray, contour: np.ndarray) -> Body:
    x, y, width, height = cv2.boundingRect(contour)
    mask = np.zeros((height, width), np.float32)
    cv2.drawContours(mask, [contour], 0, 1, cv2.FILLED, offset=(-x, -y))
    colour = rgb[y : y + height, x : x + width] * np.float32(1 / 255)
    rgba = np.pad(np.dstack([shade(colour, mask), mask]), ((4, 4), (4, 4), (0, 0)))
    zoom = min(1, _POOL_LENGTH_PX / max(width, height))
    rgba = cv2.resize(rgba, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    return _outlined(blur(rgba, 0.6), zoom)


def _outlined(rgba: np.ndarray, scale: float) -> Body:
    ring_xy = resample(trace_rings(rgba[..., 3])[0], RING_POINTS)
    return Body(rgba, scale, (ring_xy - np.array(rgba.shape[1::-1]) / 2) / scale)


def _pattern(rng: Generator, variety: Variety, colour: np.ndarray, width_px: float) -> None:
    height, width = colour.shape[:2]
    if variety.freckles:
        grain_px = max(variety.freckle_size * width_px, 1.2)
        specks = noise(rng, (width, height), grain_px, rng.uniform(1, 2)) - variety.freckle_rarity
        tint(colour, variety.freckle_colour, variety.freckles * ramp(specks * 3))
    if variety.hilum and rng.random() < 0.6:
        centre = (width // 2, int(height * rng.uniform(0.1, 0.9)))
        axes = np.array([width * rng.uniform(0.1, 0.25), width_px * rng.uniform(0.06, 0.2)])
        for zoom in (1, 0.55):
            eye = np.zeros((height, width), np.float32)
            cv2.ellipse(eye, centre, (axes * zoom).astype(int).tolist(), 0, 0, 360, 1, -1)
            paint = hsv(30, rng.uniform(0, 0.6), rng.choice([0.08, 0.4, 0.9]))
            tint(colour, paint, variety.hilum * blur(eye, 0.7))


def _bent(rgba: np.ndarray, sag_px: float) -> np.ndarray:
    """A kidney, or a curved grain."""
    room_px = int(abs(sag_px) / 2) + 1
    height, width = rgba.shape[:2]
    xs, ys = np.meshgrid(np.arange(width), np.arange(-room_px, height + room_px))
    ys = ys + sag_px * ((2 * xs / width - 1) ** 2 - 0.5)
    return cv2.remap(rgba, xs.astype(np.float32), ys.astype(np.float32), cv2.INTER_LINEAR)
