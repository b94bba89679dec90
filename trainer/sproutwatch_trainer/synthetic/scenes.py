"""Single scenes for training: a window on a random dish, with exact labels."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator

from sproutwatch.scenes import grounds
from sproutwatch.scenes.optics import Optics, photograph, random_optics
from sproutwatch.scenes.paint import direction, log_uniform, sometimes, tint, to_uint8
from sproutwatch.scenes.species import Species, random_species
from sproutwatch.scenes.sprites import Sprite, draw_sprite, label_sprites, lay_sprites, random_seed
from sproutwatch.scenes.sprouts import MAX_RADICLE_PX
from sproutwatch.scenes.timelapse import scatter
from sproutwatch.scenes.water import random_wetness
from sproutwatch.util.images import decode_rgb, encode_jpeg
from sproutwatch.vision.detections import Detections

# Summed over the channels: a seed any closer to its ground's colour cannot be seen by anyone.
MIN_CONTRAST = 0.25


@dataclass(frozen=True)
class Scene:
    jpeg: bytes
    labels: Detections
    sprites: list[Sprite]


def random_scene(
    seed: int | tuple[int, ...], side_px: int = 256, species: Species | None = None
) -> Scene:
    """The same `seed` always gives the same scene."""
    rng = np.random.default_rng(seed)
    species = species or random_species(rng)
    wetness = random_wetness(rng)
    if species.length_px < 40 and rng.random() < 0.4:  # a small seed lies deep in the water
        slant = rng.uniform(0.35, 1)
        wetness = replace(wetness, meniscus=rng.uniform(0.5, 1), meniscus_slant=slant)
    picture, in_dish = dish_background(rng, side_px, species, wetness.glint_colour)
    longest_px = log_uniform(rng, 35, MAX_RADICLE_PX) if rng.random() < 0.65 else 12
    sprites = [
        draw_sprite(
            random_seed(rng, species, centre_xy, wetness.light_rad),
            _radicle_px(rng, longest_px),
            wetness,
        )
        for centre_xy in _layout(rng, side_px, species)
        if in_dish(centre_xy)
    ]
    lay_sprites(picture, sprites)
    if rng.random() < 0.15:
        grounds.draw_reflection(rng, picture)
    grounds.draw_drops_and_ink(rng, picture, 0.1, 0.04)
    rgb = take_with_fewer_pixels(rng, to_uint8(picture), random_optics(rng), species)
    return Scene(encode_jpeg(rgb, int(rng.integers(55, 98))), label_sprites(sprites), sprites)


def take_with_fewer_pixels(
    rng: Generator, rgb: np.ndarray, optics: Optics, species: Species
) -> np.ndarray:
    """The photograph, which some cameras take with fewer pixels than a crop has."""
    zoom = min(sometimes(rng, 0.2, 1.2, 2.5), species.length_px / 14)
    if zoom <= 1:
        return photograph(rng, rgb, optics)
    size_wh = rgb.shape[1::-1]
    small = cv2.resize(rgb, [round(side / zoom) for side in size_wh], interpolation=cv2.INTER_AREA)
    small = photograph(rng, small, replace(optics, blur_px=optics.blur_px * 0.6))
    small = decode_rgb(encode_jpeg(small, int(rng.integers(65, 98))), "scene")
    return cv2.resize(small, size_wh, interpolation=cv2.INTER_CUBIC)


def dish_background(
    rng: Generator, side_px: int, species: Species, glint_colour: np.ndarray
) -> tuple[np.ndarray, Callable[[np.ndarray], bool]]:
    size_wh = (side_px, side_px)
    colour = grounds.random_ground_colour(rng)
    while np.abs(colour - species.coat).sum() < MIN_CONTRAST:
        colour = grounds.random_ground_colour(rng)
    ground = grounds.draw_ground(rng, size_wh, colour)
    if rng.random() < 0.3:
        tint(ground, glint_colour, grounds.draw_glitter(rng, size_wh))
    grounds.draw_litter(rng, ground)
    if rng.random() < (0.65 if side_px < 600 else 0.2):
        return ground, lambda _: True
    radius_px = rng.uniform(280, 310)
    away_px = rng.uniform(150, 280) if side_px < 600 else rng.uniform(0, 10)
    away_rad = rng.uniform(0, 2 * np.pi)
    centre_xy = side_px / 2 + direction(away_rad) * away_px
    table = grounds.draw_table(rng, size_wh, grounds.random_table_colour(rng))
    if rng.random() < 0.6:  # the wedge of table between two dishes has the shape of a seed
        gap_px = rng.uniform(-4, 30)
        beside_xy = centre_xy - direction(away_rad + rng.normal(0, 0.3)) * (2 * radius_px + gap_px)
        grounds.draw_dish(rng, table, ground, beside_xy, radius_px)
    grounds.draw_dish(rng, table, ground, centre_xy, radius_px)
    reach_px = radius_px * 0.9 - species.length_px / 2
    return table, lambda xy: bool(np.linalg.norm(xy - centre_xy) < reach_px)


def _layout(rng: Generator, side_px: int, species: Species) -> list[np.ndarray]:
    kind = rng.random()
    if kind < 0.03:
        return []
    if kind < 0.1 and side_px <= 256:  # sown from edge to edge, which must not pass for a weave
        spacing_px = max(species.length_px / species.aspect**0.4 * log_uniform(rng, 0.85, 1.5), 12)
        return scatter(rng, rng.uniform(3, side_px - 3, (2000, 2)), 220, spacing_px)
    count = int(rng.integers(4, 17) * max(side_px / 256, 1))
    inset_px = species.length_px * 0.3
    candidates_xy = rng.uniform(inset_px, side_px - inset_px, (count * 8, 2))
    if rng.random() < (0.5 if species.length_px > 70 else 0.25):  # heaped, so that seeds touch
        heap = min(1, species.length_px * np.sqrt(count) * 1.1 / side_px)
        candidates_xy = (candidates_xy - candidates_xy[0]) * heap + candidates_xy[0]
        return scatter(rng, candidates_xy, count, species.length_px / species.aspect**0.4 * 0.95)
    return scatter(rng, candidates_xy, count, species.length_px * 1.05 + rng.uniform(0, 25))


def _radicle_px(rng: Generator, longest_px: float) -> float:
    """Most seeds have germinated, many of them only just, since those are the hard ones."""
    least_px = 1.0
    if rng.random() < 0.42:
        return 0
    if rng.random() < 0.5:
        return rng.uniform(least_px, min(longest_px, 130))
    return log_uniform(rng, least_px, longest_px)
