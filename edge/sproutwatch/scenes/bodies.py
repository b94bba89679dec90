"""A seed before it germinates, with everything that can be mistaken for a radicle."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from sproutwatch.scenes.paint import (
    WHITE,
    blur,
    direction,
    fill,
    flat,
    hsv,
    noise,
    ramp,
    shade,
    stroke,
    tint,
)
from sproutwatch.scenes.species import Species

OUTLINE_POINTS = 72
_BRISTLE_PX = 6


@dataclass(frozen=True)
class Body:
    """A seed lying along x with its tip to the right and its centre at the origin.

    `rgba` is premultiplied, has `scale` pixels to a scene pixel, and has the origin in its middle.
    """

    rgba: np.ndarray
    scale: float
    outline_xy: np.ndarray

    @property
    def size_px(self) -> np.ndarray:
        return np.ptp(self.outline_xy, axis=0)


def draw_body(rng: Generator, species: Species, light_rad: float) -> Body:
    outline_xy = _outline(rng, species)
    length_px, width_px = np.ptp(outline_xy, axis=0)
    scale = 2.0 if length_px < 45 else 1.0
    beyond = max(species.awn, species.stalk)
    reach_xy = np.array([length_px * (0.5 + beyond), width_px / 2]) * scale + 3
    reach_xy += _BRISTLE_PX * (species.bristles > 0)
    size_wh = (2 * int(reach_xy[0]) + 1, 2 * int(reach_xy[1]) + 1)
    middle_xy = (np.array(size_wh) - 1) / 2
    alpha = fill(size_wh, outline_xy * scale + middle_xy)
    along = (np.arange(size_wh[0], dtype=np.float32) - middle_xy[0]) / (length_px * scale / 2)
    across = (np.arange(size_wh[1], dtype=np.float32) - middle_xy[1]) / (width_px * scale / 2)
    u, v = np.meshgrid(along.astype(np.float32), across.astype(np.float32))
    colour = _coat(rng, species, u, v, width_px * scale)
    _mark(rng, species, colour, u, v, width_px * scale)
    family_rng = rng.spawn(1)[0]
    _roughen(family_rng, species, colour, alpha, width_px * scale)
    colour = _light(rng, species, colour, alpha, light_rad, width_px * scale)
    alpha = _append(family_rng, species, colour, alpha, outline_xy * scale + middle_xy)
    if species.awn and rng.random() < 0.8:
        end_xy = np.array([rng.choice([-1, 1]) * reach_xy[0], rng.normal(0, reach_xy[1] / 3)])
        awn = stroke(size_wh, [middle_xy + np.array([[0, 0], end_xy])])
        alpha = np.maximum(alpha, awn * np.float32(0.7))
    return Body(np.dstack([shade(ramp(colour), alpha), alpha]), scale, outline_xy)


def _outline(rng: Generator, species: Species) -> np.ndarray:
    angles = np.linspace(0, 2 * np.pi, OUTLINE_POINTS, endpoint=False)
    circle = np.stack([np.cos(angles), np.sin(angles)])
    x, y = np.sign(circle) * np.abs(circle) ** (2 / species.squareness)
    y = y * (1 - species.taper * rng.uniform(0.5, 1.3) * x) + rng.normal(0, 0.1) * x**2
    waves = np.arange(2, 10)[:, None]
    ripples = np.cos(waves * angles + rng.uniform(0, 2 * np.pi, waves.shape))
    radius = 1 + species.lumps * (rng.normal(0, 1.6, waves.shape) / waves**0.7 * ripples).sum(0)
    for at_rad in rng.uniform(0, 2 * np.pi, rng.integers(1, 5)):
        radius += species.spikes * rng.random() * _bump(angles - at_rad, rng.uniform(0.1, 0.3))
    beak = _bump(angles - rng.normal(0, 0.1), rng.uniform(0.14, 0.45))
    radius += species.beak * rng.uniform(0.2, 1.2) * beak
    points = np.stack([x, y], axis=1) * radius[:, None]
    points -= (points.min(axis=0) + points.max(axis=0)) / 2
    length_px = species.length_px * rng.uniform(0.84, 1.16)
    width_px = length_px / max(1, species.aspect * rng.uniform(0.87, 1.15))
    return points / np.ptp(points, axis=0) * (length_px, width_px)


def _bump(angles_rad: np.ndarray, width_rad: float) -> np.ndarray:
    return np.exp(-((((angles_rad + np.pi) % (2 * np.pi) - np.pi) / width_rad) ** 2))


def _coat(
    rng: Generator, species: Species, u: np.ndarray, v: np.ndarray, width_px: float
) -> np.ndarray:
    size_wh = (u.shape[1], u.shape[0])
    spread = species.coat_spread
    colour = flat(size_wh, species.coat * (rng.normal(1, spread) + rng.normal(0, spread / 4, 3)))
    blotches = noise(rng, size_wh, width_px * rng.uniform(0.08, 0.6), rng.uniform(1, 2))
    blotches += rng.normal(0, 0.8) * u + rng.normal(-0.3, 0.5)
    tint(colour, species.second_coat, species.mottling * ramp(blotches * rng.uniform(0.4, 2)))
    if species.stripes:
        stripes = noise(rng, size_wh, width_px * rng.uniform(0.06, 0.16), 12, turn=False)
        tint(colour, species.second_coat, species.stripes * ramp(stripes))
    if species.spots:
        spots = noise(rng, size_wh, width_px * rng.uniform(0.08, 0.35)) - rng.uniform(0.5, 1.4)
        tint(colour, species.second_coat * 0.8, species.spots * ramp(spots * 6))
    if species.crease and rng.random() < 0.6:
        groove = np.exp(-(((v - rng.normal(0, 0.15)) / 0.13) ** 2))
        colour = shade(colour, 1 - species.crease * groove)
    grain = noise(rng, size_wh, rng.uniform(2, 6))
    return shade(colour, 1 + grain * (rng.uniform(0.01, 0.05) + species.lumps))


def _mark(
    rng: Generator,
    species: Species,
    colour: np.ndarray,
    u: np.ndarray,
    v: np.ndarray,
    width_px: float,
) -> None:
    """Pale and dark marks. They stay inside the outline, which a radicle does not."""
    size_wh = (u.shape[1], u.shape[0])
    pale = species.root * rng.uniform(0.85, 1)
    if species.pale_tip:
        toward_tip = ramp((u - rng.uniform(0.1, 0.7)) / rng.uniform(0.3, 0.7))
        tint(colour, pale, species.pale_tip * rng.uniform(0.3, 1) * toward_tip)
    if species.embryo and rng.random() < 0.65:
        half_u, half_v = rng.uniform(0.12, 0.45), rng.uniform(0.12, 0.45)
        at_u, at_v = rng.uniform(-0.1, 0.85 - half_u), rng.normal(0, 0.25)
        inside = 1 - ((u - at_u) / half_u) ** 2 - ((v - at_v) / half_v) ** 2
        inside += 0.3 * noise(rng, size_wh, width_px / 6)
        tint(colour, pale, species.embryo * ramp(inside * rng.uniform(0.8, 4)))
    if species.veins and rng.random() < 0.7:
        ridges = ramp(1 - np.abs(noise(rng, size_wh, width_px / 4, 1.6)) * 3.5)
        tint(colour, pale, species.veins * ridges * ramp(noise(rng, size_wh, width_px / 2) + 0.2))
    if rng.random() < 0.3:
        at_u, at_v, radius = rng.uniform(-0.6, 1), rng.normal(0, 0.3), rng.uniform(0.15, 0.4)
        scar = ramp(1.5 - 1.5 * ((u - at_u) ** 2 + (v - at_v) ** 2) / radius**2)
        tint(colour, species.coat * 0.35, rng.uniform(0.3, 0.9) * scar)


def _roughen(
    rng: Generator, species: Species, colour: np.ndarray, alpha: np.ndarray, width_px: float
) -> None:
    """Dry tissue that is pale right up to the outline, as a beet's cork or a pumpkin's margin."""
    size_wh = (alpha.shape[1], alpha.shape[0])
    straw = _straw(rng, species)
    if species.cork:
        knobs = noise(rng, size_wh, width_px * rng.uniform(0.1, 0.3), rng.uniform(1, 2))
        tint(colour, straw, species.cork * ramp(knobs - 0.2))
        tint(colour, species.coat * 0.3, species.cork * ramp(-knobs - 0.5))
    if species.margin:
        near_edge = ramp(2.5 * (1 - blur(alpha, max(width_px * rng.uniform(0.03, 0.12), 0.7))))
        uneven = ramp(0.8 + 0.4 * noise(rng, size_wh, width_px))
        tint(colour, straw, species.margin * near_edge * uneven)


def _append(
    rng: Generator, species: Species, colour: np.ndarray, alpha: np.ndarray, outline_xy: np.ndarray
) -> np.ndarray:
    """Dry parts that stand out from the outline. Returns the coverage with them."""
    size_wh, middle_xy = (alpha.shape[1], alpha.shape[0]), outline_xy.mean(axis=0)
    parts = np.zeros_like(alpha)
    if species.bristles:
        roots_xy = outline_xy[rng.integers(OUTLINE_POINTS, size=rng.integers(8, 70))]
        outward_xy = roots_xy - middle_xy
        outward_xy /= np.linalg.norm(outward_xy, axis=1, keepdims=True)
        tips_xy = roots_xy + rng.normal(outward_xy, 0.35) * rng.uniform(1.5, _BRISTLE_PX * 0.8)
        parts = species.bristles * stroke(size_wh, list(np.stack([roots_xy, tips_xy], axis=1)))
    if species.stalk and rng.random() < 0.6:
        length_px, width_px = np.ptp(outline_xy, axis=0)
        from_xy = outline_xy[rng.choice([0, OUTLINE_POINTS // 2])]
        to_xy = from_xy + (from_xy - middle_xy) * 2 * species.stalk * rng.uniform(0.3, 0.9)
        to_xy[1] += rng.normal(0, length_px / 30)
        thickness_px = max(int(width_px * rng.uniform(0.04, 0.18)), 1)
        parts = np.maximum(parts, stroke(size_wh, [np.array([from_xy, to_xy])], thickness_px))
    dry = (species.coat + hsv(30, 0.6, 0.45)) / 2 * rng.uniform(0.5, 1.25)
    tint(colour, dry if species.stalk else _straw(rng, species), ramp(parts * 4) * (1 - alpha))
    return np.maximum(alpha, parts)


def _straw(rng: Generator, species: Species) -> np.ndarray:
    pale = hsv(rng.uniform(28, 50), rng.uniform(0.2, 0.45), rng.uniform(0.7, 0.92))
    return pale + (species.coat - pale) * rng.uniform(0.1, 0.5)


def _light(
    rng: Generator,
    species: Species,
    colour: np.ndarray,
    alpha: np.ndarray,
    light_rad: float,
    width_px: float,
) -> np.ndarray:
    size_wh = (alpha.shape[1], alpha.shape[0])
    depth = cv2.distanceTransform((alpha > 0.5).astype(np.uint8), cv2.DIST_L2, 3)
    depth = blur(depth / max(depth.max(), 1), max(width_px / 14, 0.6))
    height = np.sqrt(ramp(depth * (2 - depth)))
    height += noise(rng, size_wh, width_px / 4) * (0.015 + species.lumps / 2)
    slope_y, slope_x = (slope * width_px / 2 for slope in np.gradient(height))
    light_x, light_y = direction(light_rad).tolist()
    facing = np.tanh(-(slope_x * light_x + slope_y * light_y))
    rim = rng.uniform(0.05, 0.5)
    colour = shade(colour, 1 - rim + rim * height + rng.uniform(0.02, 0.22) * facing)
    if species.gloss:
        tilt = rng.uniform(0.2, 1.3)
        off_mirror = (slope_x + tilt * light_x) ** 2 + (slope_y + tilt * light_y) ** 2
        glint = np.exp(-off_mirror / rng.uniform(0.02, 0.25))
        tint(colour, WHITE, species.gloss * rng.uniform(0.2, 1) * glint)
    return colour
