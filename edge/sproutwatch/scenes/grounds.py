"""Everything in a picture that is not a seed: cloth or paper, the dish, the table, the lid."""

from functools import partial

import cv2
import numpy as np
from numpy.random import Generator

from sproutwatch.scenes.paint import (
    WHITE,
    blur,
    direction,
    flat,
    hsv,
    log_uniform,
    noise,
    ramp,
    shade,
    stroke,
    tint,
    wander,
)


def random_ground_colour(rng: Generator) -> np.ndarray:
    kind = rng.random()
    if kind < 0.42:  # black cloth, which a camera shows as any dull colour
        return hsv(rng.uniform(90, 260), rng.uniform(0, 0.4), rng.uniform(0.04, 0.4))
    if kind < 0.72:  # white or grey paper
        return hsv(rng.uniform(0, 360), rng.uniform(0, 0.1), rng.uniform(0.5, 0.92))
    if kind < 0.86:  # blue blotter
        return hsv(rng.uniform(190, 235), rng.uniform(0.25, 0.85), rng.uniform(0.3, 0.8))
    hue_deg = rng.uniform(20, 170) if kind < 0.96 else rng.uniform(0, 360)
    return hsv(hue_deg, rng.uniform(0.1, 0.6), rng.uniform(0.25, 0.85))


def draw_ground(rng: Generator, size_wh: tuple[int, int], colour: np.ndarray) -> np.ndarray:
    gain = 1 + rng.uniform(0.01, 0.08) * noise(rng, size_wh, rng.uniform(50, 200))
    fibres = noise(rng, size_wh, rng.uniform(1.2, 5), rng.choice([1, 1, 2, 6]))
    gain += log_uniform(rng, 0.005, 0.07) * fibres
    if rng.random() < 0.25:  # creases
        creases = noise(rng, size_wh, rng.uniform(6, 30), rng.uniform(2, 12))
        gain += rng.uniform(0.015, 0.07) * creases
    if rng.random() < 0.15:  # weave, embossing or a printed grid
        xs, ys = np.meshgrid(*(np.arange(side, dtype=np.float32) for side in size_wh))
        cos, sin = (direction(rng.uniform(0, np.pi)) * np.pi / log_uniform(rng, 3, 70)).tolist()
        lines = np.maximum(np.cos(xs * cos + ys * sin) ** 2, np.cos(xs * sin - ys * cos) ** 2)
        gain -= rng.uniform(0.05, 0.3) * lines ** min(0.3 / (cos**2 + sin**2), 150)
    return shade(flat(size_wh, colour), gain)


def draw_glitter(rng: Generator, size_wh: tuple[int, int]) -> np.ndarray:
    """Coverage of the glints on a freshly watered ground."""
    sparks = noise(rng, size_wh, rng.uniform(1.8, 4), rng.uniform(1, 2.5))
    sparks += rng.uniform(0.2, 0.7) * noise(rng, size_wh, rng.uniform(30, 120))
    return rng.uniform(0.25, 0.9) * ramp((sparks - rng.uniform(1.3, 3)) * 1.2)


def draw_litter(rng: Generator, picture: np.ndarray) -> None:
    """Specks, lint, long glints, bubbles and pen marks: none of them is a seed or a radicle."""
    size_wh = (picture.shape[1], picture.shape[0])
    places = partial(_places, rng, picture)
    if rng.random() < 0.5:
        specks = [np.array([xy, xy + rng.normal(0, 0.8, 2)]) for xy in places(rng.uniform(1, 8))]
        colour = hsv(rng.uniform(0, 70), rng.uniform(0, 0.5), rng.uniform(0.1, 1))
        tint(
            picture,
            colour,
            stroke(size_wh, specks, int(rng.integers(1, 3))) * rng.uniform(0.3, 0.9),
        )
    if rng.random() < 0.35:
        lines = [
            wander(
                rng, xy, rng.uniform(0, 7), log_uniform(rng, 8, 160), log_uniform(rng, 0.004, 0.1)
            )
            for xy in places(1.5)
        ]
        coverage = stroke(size_wh, lines) * ramp(0.7 + 0.4 * noise(rng, size_wh, 8))
        tint(picture, WHITE * rng.choice([0.1, 1, 1]), coverage * rng.uniform(0.2, 0.8))
    draw_drops_and_ink(rng, picture, 0.2, 0.12)


def draw_drops_and_ink(
    rng: Generator, picture: np.ndarray, drops_chance: float, ink_chance: float
) -> None:
    """On the ground before the seeds are laid, or on the lid after."""
    if rng.random() < drops_chance:
        _draw_droplets(rng, picture, _places(rng, picture, log_uniform(rng, 1, 30)))
    if rng.random() < ink_chance:
        ink = hsv(rng.uniform(0, 360), rng.uniform(0, 1), rng.uniform(0.05, 0.5))
        for xy in _places(rng, picture, 1):
            _write(rng, picture, xy, rng.uniform(0.6, 2), ink, int(rng.integers(1, 5)))


def _places(rng: Generator, picture: np.ndarray, mean: float) -> np.ndarray:
    """`mean` random places, on average, in each square of 256 px."""
    height, width = picture.shape[:2]
    return rng.uniform(0, (width, height), (rng.poisson(mean * width * height / 256**2), 2))


def draw_table(rng: Generator, size_wh: tuple[int, int], colour: np.ndarray) -> np.ndarray:
    grain = noise(rng, size_wh, rng.uniform(2, 9), rng.uniform(1, 30))
    gain = 1 + rng.uniform(0.005, 0.05) * grain + 0.04 * noise(rng, size_wh, 400)
    table = shade(flat(size_wh, colour), gain)
    scratches = ramp(noise(rng, size_wh, 2.5, rng.uniform(1, 8)) - 2.7)
    return shade(table, 1 - rng.uniform(0, 0.5) * scratches)


def random_table_colour(rng: Generator) -> np.ndarray:
    hue_deg = rng.uniform(25, 65) if rng.random() < 0.6 else rng.uniform(0, 360)
    return hsv(hue_deg, rng.uniform(0, 0.5), rng.uniform(0.15, 0.92))


def draw_dish(
    rng: Generator, table: np.ndarray, ground: np.ndarray, centre_xy: np.ndarray, radius_px: float
) -> None:
    """Put a dish lined with `ground` on `table`. Its clear wall shows as light and dark rings."""
    size_wh = (table.shape[1], table.shape[0])
    xs, ys = np.meshgrid(*(np.arange(side, dtype=np.float32) for side in size_wh))

    def inward_px(wobble_px: float) -> np.ndarray:
        x, y = (centre_xy + rng.normal(0, wobble_px, 2)).tolist()
        return radius_px - cv2.magnitude(xs - x, ys - y)

    wall_px = radius_px * rng.uniform(0.05, 0.12)
    outer_px = inward_px(0)
    table[:] = shade(table, 1 - rng.uniform(0.05, 0.3) * ramp(1 + outer_px / 7))
    plastic = hsv(rng.uniform(170, 230), rng.uniform(0, 0.3), rng.uniform(0.4, 0.9))
    tint(table, plastic, rng.uniform(0.15, 0.7) * ramp(outer_px))
    ragged_px = rng.uniform(0, 2) * noise(rng, size_wh, rng.uniform(15, 60))
    tint(table, ground, ramp((inward_px(4) + ragged_px - wall_px) / rng.uniform(1, 4)))
    for ring in range(rng.integers(3, 7)):
        depth_px = 1.5 if ring == 0 else rng.uniform(2, wall_px * 1.4)
        line = ramp(1 - np.abs(inward_px(ring and 2) - depth_px) / rng.uniform(1, 3.5))
        line *= ramp(0.6 + 0.4 * noise(rng, size_wh, log_uniform(rng, 5, 150)))
        tint(table, WHITE * rng.choice([0.15, 1, 1]), line * rng.uniform(0.25, 0.8))
    if rng.random() < 0.5:  # the maker's name, moulded into the lid
        toward_xy = np.array(size_wh) / 2 - centre_xy + rng.normal(0, 50, 2)
        at_xy = centre_xy + toward_xy / np.linalg.norm(toward_xy) * (radius_px - wall_px - 8)
        _write(rng, table, at_xy, rng.uniform(0.35, 0.7), WHITE * 0.85, 1)


def draw_reflection(rng: Generator, picture: np.ndarray) -> None:
    """The lamp or the camera, mirrored in the lid."""
    size_wh = (picture.shape[1], picture.shape[0])
    patch = ramp((noise(rng, size_wh, rng.uniform(50, 160)) - 0.7) * rng.uniform(1, 8))
    tint(picture, WHITE * rng.uniform(0.5, 1), rng.uniform(0.05, 0.3) * patch)


def _draw_droplets(rng: Generator, picture: np.ndarray, centres_xy: np.ndarray) -> None:
    drops = np.zeros(picture.shape[:2], np.uint8)
    largest_px = log_uniform(rng, 3, 22)
    for centre in centres_xy.astype(int).tolist():
        axes = (largest_px * rng.uniform(0.3, 1) * rng.uniform(0.8, 1.2, 2) + 1).astype(int)
        cv2.ellipse(drops, centre, axes.tolist(), rng.uniform(0, 180), 0, 360, 255, -1, cv2.LINE_AA)
    slope_y, slope_x = np.gradient(blur(drops * np.float32(1 / 255), rng.uniform(0.7, 1.6)))
    light_x, light_y = direction(rng.uniform(0, 7)).tolist()
    facing = 3 * (slope_x * light_x + slope_y * light_y)
    picture[:] = shade(picture, 1 - rng.uniform(0.2, 1) * np.hypot(slope_x, slope_y))
    tint(picture, WHITE, rng.uniform(0.2, 0.8) * ramp(facing))


def _write(
    rng: Generator,
    picture: np.ndarray,
    at_xy: np.ndarray,
    size: float,
    ink: np.ndarray,
    width_px: int,
) -> None:
    """A scribble with the look of a few letters."""
    along_xy = direction(rng.uniform(0, 7)) * 18 * size
    letters = [
        at_xy + place * along_xy + wander(rng, np.zeros(2), rng.uniform(0, 7), 45, 0.25) * size
        for place in range(rng.integers(2, 7))
    ]
    coverage = stroke((picture.shape[1], picture.shape[0]), letters, width_px)
    tint(picture, ink, coverage * rng.uniform(0.4, 0.9))
