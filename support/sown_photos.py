"""Drawn photos in which each seed's place and radicle are as a test asks."""

from dataclasses import replace

import cv2
import numpy as np

from benchmarks.frozen_set import SPECIES
from sproutwatch.scenes import grounds
from sproutwatch.scenes.paint import flat, to_uint8
from sproutwatch.scenes.sprites import draw_sprite, lay_sprites, random_seed
from sproutwatch.scenes.water import random_wetness

_DRAWN_PX = 60


def sow(size_wh, places_xy, length_px, radicles, ground=(30, 34, 38), seed=0, grain=2, dishes=()):
    """`radicles` are in seed lengths, and `dishes` are (x, y, radius)."""
    rng, zoom = np.random.default_rng(seed), max(length_px / _DRAWN_PX, 1)
    drawn_wh = tuple(round(side / zoom) for side in size_wh)
    species = replace(SPECIES["sorghum"], length_px=length_px / zoom, shoot=False, root_hairs=0)
    wetness = replace(random_wetness(rng), meniscus=0, mould=0, halo=0)
    picture = paper = flat(drawn_wh, np.array(ground) / 255)
    if dishes:
        picture = flat(drawn_wh, np.array([0.6, 0.55, 0.45]))
    for x, y, radius_px in np.reshape(dishes, (-1, 3)) / zoom:
        grounds.draw_dish(rng, picture, paper, np.array([x, y]), radius_px)
    seeds = [random_seed(rng, species, np.divide(xy, zoom), 1) for xy in places_xy]
    lengths_px = np.multiply(radicles, species.length_px)
    lay_sprites(
        picture, [draw_sprite(*one, wetness) for one in zip(seeds, lengths_px, strict=True)]
    )
    rgb = cv2.GaussianBlur(to_uint8(picture), (0, 0), 0.5)
    rgb = cv2.resize(rgb, size_wh, interpolation=cv2.INTER_CUBIC)
    noise = rng.integers(-grain, grain + 1, rgb.shape, np.int8)
    return cv2.add(rgb, noise, dtype=cv2.CV_8U)
