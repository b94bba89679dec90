"""One seed at one moment, ready to be laid on a ground, with its exact labels."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator

from sproutwatch.scenes.bodies import Body, draw_body
from sproutwatch.scenes.paint import (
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
from sproutwatch.scenes.sprouts import MAX_RADICLE_PX, Sprout, plan_sprouts
from sproutwatch.scenes.water import Wetness, draw_surround
from sproutwatch.vision.detections import BOX_MARGIN_PX, RADICLE_POINTS, Detections

_SURROUND_PX = 14
_GAPE_OPENS_PX = 12


@dataclass(frozen=True)
class Seed:
    body: Body
    sprouts: list[Sprout]
    centre_xy: np.ndarray
    heading_rad: float
    texture_seed: int

    def place(self, points_xy: np.ndarray, swelling: float = 1) -> np.ndarray:
        """Points of the seed's own coordinates, in the scene's."""
        return points_xy @ self.to_scene(swelling).T + self.centre_xy

    def to_scene(self, swelling: float) -> np.ndarray:
        cos, sin = direction(self.heading_rad) * swelling
        return np.array([[cos, -sin], [sin, cos]])


@dataclass(frozen=True)
class Sprite:
    """Premultiplied layers and coverage masks, whose top left pixel lies at `corner_xy`."""

    corner_xy: np.ndarray
    surround_rgba: np.ndarray
    seed_rgba: np.ndarray
    body_mask: np.ndarray
    radicle_mask: np.ndarray
    radicle_px: float
    radicle_xy: np.ndarray
    xyxy: np.ndarray
    body_xyxy: np.ndarray


def random_seed(rng: Generator, species: Species, centre_xy: np.ndarray, light_rad: float) -> Seed:
    heading_rad = rng.uniform(0, 2 * np.pi)
    body = draw_body(rng, species, light_rad - heading_rad)
    sprouts = plan_sprouts(rng, species, body)
    return Seed(body, sprouts, centre_xy, heading_rad, int(rng.integers(1 << 31)))


def draw_sprite(seed: Seed, radicle_px: float, wetness: Wetness, swelling: float = 1) -> Sprite:
    rng = np.random.default_rng(seed.texture_seed)
    radicle_px = min(radicle_px, MAX_RADICLE_PX)
    body_xy = seed.place(seed.body.outline_xy, swelling)
    outlines = [(sprout, sprout.outline_xy(radicle_px)) for sprout in seed.sprouts]
    grown = [(sprout, seed.place(xy, swelling)) for sprout, xy in outlines if xy is not None]
    whole_xy = np.concatenate([body_xy, *(xy for _, xy in grown)])
    corner_xy = np.floor(whole_xy.min(axis=0)).astype(int) - _SURROUND_PX
    width, height = (np.ceil(whole_xy.max(axis=0)) + _SURROUND_PX - corner_xy).astype(int).tolist()
    zoom = 2 if width * height < 100**2 else 1

    def to_canvas(points_xy: np.ndarray) -> np.ndarray:
        return (points_xy - corner_xy) * zoom - 0.5

    canvas_wh = (width * zoom, height * zoom)
    linear = seed.to_scene(swelling) * zoom / seed.body.scale
    middle_xy = (np.array(seed.body.rgba.shape[1::-1]) - 1) / 2
    matrix = np.c_[linear, to_canvas(seed.centre_xy) - linear @ middle_xy]
    rgba = cv2.warpAffine(seed.body.rgba, matrix, canvas_wh)
    body_mask, radicle_mask = rgba[..., 3].copy(), np.zeros(canvas_wh[::-1], np.float32)
    surround_rng = np.random.default_rng(rng.integers(1 << 31))
    for sprout, outline_xy in grown:
        opened = replace(sprout, gape=sprout.gape * min(radicle_px / _GAPE_OPENS_PX, 1))
        mask = _draw_sprout(rng, rgba, opened, to_canvas(outline_xy), body_mask, zoom)
        radicle_mask = np.maximum(radicle_mask, mask)
    rgba, body_mask, radicle_mask = (
        cv2.resize(layer, (width, height), interpolation=cv2.INTER_AREA)
        for layer in (rgba, body_mask, radicle_mask)
    )
    surround = draw_surround(surround_rng, body_mask, radicle_mask, wetness)
    boxes = _box(whole_xy), _box(body_xy)
    path_xy = seed.sprouts[0].centre_xy(np.linspace(0, radicle_px, RADICLE_POINTS))
    radicle = radicle_mask, radicle_px, seed.place(path_xy, swelling)
    return Sprite(corner_xy, surround, rgba, body_mask, *radicle, *boxes)


def lay_sprites(picture: np.ndarray, sprites: list[Sprite]) -> None:
    """Draw onto `picture`. Every shadow goes down first, so that none falls on top of a seed."""
    for sprite in sprites:
        lay(picture, sprite.surround_rgba, sprite.corner_xy)
    for sprite in sprites:
        lay(picture, sprite.seed_rgba, sprite.corner_xy)


def label_sprites(sprites: list[Sprite]) -> Detections:
    return Detections.from_labels(
        [sprite.xyxy for sprite in sprites],
        [sprite.radicle_px > 0 for sprite in sprites],
        [sprite.body_xyxy for sprite in sprites],
        [sprite.radicle_px for sprite in sprites],
        [sprite.radicle_xy for sprite in sprites],
    )


def _draw_sprout(
    rng: Generator,
    rgba: np.ndarray,
    sprout: Sprout,
    outline_xy: np.ndarray,
    body: np.ndarray,
    zoom: int,
) -> np.ndarray:
    size_wh = (body.shape[1], body.shape[0])
    mask, family_rng = fill(size_wh, outline_xy), rng.spawn(1)[0]
    if sprout.gape > 0.05:
        _split_coat(family_rng, rgba, sprout, mask, body, zoom)
    if not sprout.on_top:
        mask = mask * (1 - body)
    core = blur(mask, max(sprout.width_px * zoom / 4, 0.5))
    if sprout.hairs:
        away = ramp(1 - 8 * blur(body, 3 * zoom))
        fuzz = ramp(3 * blur(mask * away, 2.5 * zoom)) * (1 - body)
        fuzz *= ramp(0.8 + 0.3 * noise(rng, size_wh, 1.5 * zoom))
        tint(rgba, np.array([*sprout.colour, 1], np.float32), fuzz * sprout.hairs)
    edge = rng.uniform(0.05, 0.4)
    gain = 1 - edge + edge * core + 0.03 * noise(rng, size_wh, 4 * zoom)
    colour = flat(size_wh, sprout.colour)
    if sprout.tint:
        # A yellow cap, or a stem that greens or reddens where it leaves the seed.
        at_xy = outline_xy[len(outline_xy) // 2 * family_rng.integers(2)]
        spot = stroke(size_wh, [np.array([at_xy, at_xy])], int(sprout.width_px * zoom * 3))
        hue = hsv(family_rng.uniform(-40, 100), family_rng.uniform(0.25, 0.55), 0.85)
        tint(colour, hue, sprout.tint * blur(spot, 2 * zoom))
    if sprout.outline:  # a glassy root bends the light, and shows by its dark edges
        gain -= sprout.outline * ramp(3 * (1 - blur(mask, 0.7 * zoom)))
    colour = np.dstack([shade(colour, gain), np.ones_like(mask)])
    # A root is densest where it leaves the seed; further out the ground shows through it.
    opacity = sprout.opacity + (1 - sprout.opacity) * ramp(5 * blur(body, 2.5 * zoom))
    tint(rgba, colour, mask * opacity)
    return mask


def _split_coat(
    rng: Generator, rgba: np.ndarray, sprout: Sprout, mask: np.ndarray, body: np.ndarray, zoom: int
) -> None:
    """The coat gapes round the radicle's base: dark lips, and the pale embryo between them."""
    base = mask * body
    opening = blur(base, sprout.width_px * zoom * (0.2 + 0.6 * sprout.gape))
    opening *= 1 / max(float(opening.max()), 0.05)
    opening += 0.08 * noise(rng, (body.shape[1], body.shape[0]), 4 * zoom) * ramp(8 * opening)
    lips = ramp(opening * 10 - 1.5) * body * rng.uniform(0, 0.6)
    tint(rgba, np.array([0.1, 0.06, 0.03, 1], np.float32), lips)
    embryo = (sprout.colour + hsv(rng.uniform(40, 80), rng.uniform(0, 0.7), 0.85)) / 2
    tint(rgba, np.array([*embryo, 1], np.float32), ramp(opening * 8 - 2.6) * body * 0.9)


def _box(points_xy: np.ndarray) -> np.ndarray:
    return np.r_[points_xy.min(axis=0) - BOX_MARGIN_PX, points_xy.max(axis=0) + BOX_MARGIN_PX]


def lay(picture: np.ndarray, rgba: np.ndarray, corner_xy: np.ndarray) -> None:
    left, top = np.maximum(corner_xy, 0)
    right, bottom = np.minimum(corner_xy + rgba.shape[1::-1], picture.shape[1::-1])
    if right <= left or bottom <= top:
        return
    x, y = corner_xy
    *colour, alpha = cv2.split(rgba[top - y : bottom - y, left - x : right - x])
    window = picture[top:bottom, left:right]
    window[:] = shade(window, 1 - alpha) + cv2.merge(colour)
