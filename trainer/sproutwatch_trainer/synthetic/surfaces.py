"""What other labs sow on: wrinkled paper, tissue, agar, sand and perforated trays."""

import cv2
import numpy as np
from numpy.random import Generator

from sproutwatch.scenes import grounds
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
    tint,
)
from sproutwatch_trainer.synthetic import props


def random_surface_colour(rng: Generator) -> np.ndarray:
    kind = rng.random()
    if kind < 0.4:  # white paper, which a camera shows as any pale grey
        return hsv(rng.uniform(0, 360), rng.uniform(0, 0.12), rng.uniform(0.5, 0.95))
    if kind < 0.52:  # brown germination paper
        return hsv(rng.uniform(25, 55), rng.uniform(0.15, 0.5), rng.uniform(0.4, 0.8))
    if kind < 0.6:  # a coloured board under a clear dish
        return hsv(rng.uniform(0, 360), rng.uniform(0.5, 1), rng.uniform(0.4, 0.9))
    if kind < 0.68:
        return hsv(rng.uniform(0, 360), rng.uniform(0, 0.3), rng.uniform(0.01, 0.15))
    return grounds.random_ground_colour(rng)


def draw_surface(rng: Generator, side_px: int, colour: np.ndarray, seed_px: float) -> np.ndarray:
    """`seed_px` is the seeds' length. Folds and holes are drawn near it, where they deceive."""
    size_wh = (side_px, side_px)
    if rng.random() < 0.15:  # agar, or water
        picture = shade(flat(size_wh, colour), 1 + 0.04 * noise(rng, size_wh, 250))
    else:
        picture = grounds.draw_ground(rng, size_wh, colour)
    for chance, draw in (
        (0.3, _draw_wrinkles),
        (0.1, _draw_dimples),
        (0.05, _draw_sand),
        (0.25, _draw_stains),
        (0.07, _draw_holes),
    ):
        if rng.random() < chance:
            draw(rng, picture, seed_px)
    if rng.random() < 0.04:
        props.draw_graph_lines(rng, picture)
    if rng.random() < 0.35:
        tint(picture, WHITE, grounds.draw_glitter(rng, size_wh))
    return picture


def _emboss(rng: Generator, picture: np.ndarray, height_px: np.ndarray) -> None:
    """Light a relief from one side. Wet paper also mirrors the lamp where its slope is right."""
    slope_y, slope_x = np.gradient(height_px)
    light_x, light_y = direction(rng.uniform(0, 7)).tolist()
    facing = slope_x * light_x + slope_y * light_y
    facing /= facing.std() + 1e-6
    picture[:] = shade(picture, 1 + rng.uniform(0.03, 0.16) * np.tanh(facing / 2) * 2)
    if rng.random() < 0.45:
        broken = facing + rng.uniform(0, 0.6) * noise(rng, facing.shape[::-1], rng.uniform(2, 6))
        glints = ramp((broken - rng.uniform(1.2, 2.4)) * rng.uniform(1, 4))
        tint(picture, WHITE, rng.uniform(0.3, 1) * glints)


def _draw_wrinkles(rng: Generator, picture: np.ndarray, seed_px: float) -> None:
    size_wh, grain_px = picture.shape[1::-1], seed_px * log_uniform(rng, 0.3, 2.5)
    folds = noise(rng, size_wh, grain_px, log_uniform(rng, 1, 8))
    folds += 0.25 * noise(rng, size_wh, grain_px / 2.5, 2)
    folds = -np.abs(folds) if rng.random() < 0.6 else folds
    _emboss(rng, picture, blur(folds, 0.8 + grain_px / 20))


def _lattice(rng: Generator, side_px: int, pitch_px: float) -> np.ndarray:
    """For each pixel, how far it is from the nearest point of a lattice, in pitches."""
    xs, ys = np.meshgrid(*[np.arange(side_px, dtype=np.float32)] * 2)
    cos, sin = (direction(rng.uniform(0, 7)) / pitch_px).tolist()
    along = np.abs((xs * cos + ys * sin + rng.random()) % 1 - 0.5)
    across = np.abs((ys * cos - xs * sin + rng.random()) % 1 - 0.5) * rng.choice([1, 1, 1.6])
    power = rng.choice([2, 5])
    return ((along**power + across**power) ** (1 / power)).astype(np.float32)


def _draw_dimples(rng: Generator, picture: np.ndarray, seed_px: float) -> None:
    """The embossing of a kitchen towel, or a tray's holes showing through wet tissue."""
    side_px, pitch_px = len(picture), max(seed_px * log_uniform(rng, 0.25, 2), 5)
    dimples = ramp((rng.uniform(0.2, 0.4) - _lattice(rng, side_px, pitch_px)) * 8)
    dimples *= ramp(0.7 + 0.4 * noise(rng, (side_px, side_px), 2 * pitch_px))
    dimples = blur(dimples, 0.5 + pitch_px * rng.uniform(0, 0.08))
    picture[:] = shade(picture, 1 - rng.uniform(0, 0.35) * dimples)
    if rng.random() < 0.6:
        _emboss(rng, picture, dimples)


def _draw_holes(rng: Generator, picture: np.ndarray, seed_px: float) -> None:
    """A perforated tray, bare beyond the edge of the paper."""
    side_px, pitch_px = len(picture), max(seed_px * log_uniform(rng, 0.6, 2.2), 8)
    holes = ramp((rng.uniform(0.18, 0.36) - _lattice(rng, side_px, pitch_px)) * pitch_px / 1.5)
    holes *= ramp(20 * noise(rng, (side_px, side_px), 2 * side_px) - 4)
    shift = np.c_[np.eye(2), direction(rng.uniform(0, 7)) * pitch_px * rng.uniform(0, 0.15)]
    floor = holes * cv2.warpAffine(holes, shift, (side_px, side_px))
    tint(picture, hsv(rng.uniform(0, 360), rng.uniform(0, 0.6), rng.uniform(0.1, 0.6)), holes)
    tint(picture, hsv(rng.uniform(0, 360), rng.uniform(0, 0.5), rng.uniform(0, 0.3)), floor)


def _draw_sand(rng: Generator, picture: np.ndarray, seed_px: float) -> None:
    size_wh, grain_px = picture.shape[1::-1], max(seed_px * rng.uniform(0.05, 0.25), 1.5)
    grains = noise(rng, size_wh, grain_px) + 0.6 * noise(rng, size_wh, 2.3 * grain_px)
    picture[:] = shade(picture, 1 + rng.uniform(0.05, 0.2) * np.tanh(grains))
    _emboss(rng, picture, grains)


def _draw_stains(rng: Generator, picture: np.ndarray, seed_px: float) -> None:
    """Puddles, air under the paper, and what a seed has leaked before it was moved."""
    size_wh = picture.shape[1::-1]
    patches = noise(rng, size_wh, seed_px * log_uniform(rng, 0.6, 4)) - rng.uniform(0.4, 2)
    colour = hsv(rng.uniform(10, 60), rng.uniform(0, 0.8), rng.uniform(0.1, 1))
    tint(picture, colour, rng.uniform(0.1, 0.45) * ramp(patches * log_uniform(rng, 1, 15)))
