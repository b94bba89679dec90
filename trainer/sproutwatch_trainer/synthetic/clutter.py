"""Things in a lab's photo that are not seeds: writing, rulers, droplets, fog and mould."""

import cv2
import numpy as np
from numpy.random import Generator

from sproutwatch.scenes.paint import (
    WHITE,
    blur,
    direction,
    hsv,
    log_uniform,
    noise,
    ramp,
    shade,
    sometimes,
    stroke,
    tint,
    wander,
)
from sproutwatch_trainer.synthetic import props

_CHARACTERS = list("00112345667889ABCDGOQRSabdegopmM%#.:-/()+")


def draw_markings(rng: Generator, picture: np.ndarray, seed_px: float) -> None:
    """What people put beside their seeds."""
    for chance, draw in (
        (0.06, props.draw_card),
        (0.06, props.draw_ruler),
        (0.03, props.draw_coin),
    ):
        if rng.random() < chance:
            draw(rng, picture, rng.uniform(0, 1, 2) * picture.shape[1::-1], 0.8 * seed_px)
    if rng.random() < 0.2:
        draw_handwriting(rng, picture, seed_px)


def draw_handwriting(rng: Generator, picture: np.ndarray, seed_px: float) -> None:
    size_wh, height_px = picture.shape[1::-1], max(seed_px * log_uniform(rng, 0.5, 2.5), 9)
    pen_px = max(int(height_px * rng.uniform(0.03, 0.2)), 1)
    write = _letters if rng.random() < 0.6 else _strokes
    coverage = np.zeros(picture.shape[:2], np.float32)
    for _ in range(rng.integers(1, 4)):
        coverage = np.maximum(coverage, write(rng, size_wh, height_px, pen_px))
    # An unsteady hand, at any slant, with a pen that bleeds into wet paper.
    xs, ys = np.meshgrid(*(np.arange(side, dtype=np.float32) for side in size_wh))
    xs, ys = (axis + noise(rng, size_wh, height_px) * (height_px / 18) for axis in (xs, ys))
    turn = cv2.getRotationMatrix2D(np.divide(size_wh, 2).tolist(), rng.uniform(0, 360), 1)
    coverage = cv2.warpAffine(cv2.remap(coverage, xs, ys, cv2.INTER_LINEAR), turn, size_wh)
    coverage = np.maximum(coverage, sometimes(rng, 0.4, 0.3, 1) * blur(coverage, 1 + pen_px))
    coverage *= ramp(0.9 + rng.uniform(0, 0.3) * noise(rng, size_wh, height_px / 4))
    ink = hsv(rng.choice([0, 130, 225, 260]), rng.uniform(0, 1), log_uniform(rng, 0.03, 0.7))
    tint(picture, ink, coverage * rng.uniform(0.6, 1))


def _letters(rng: Generator, size_wh: tuple[int, ...], height_px: float, pen_px: int) -> np.ndarray:
    letters = np.zeros(size_wh[::-1], np.uint8)
    text = "".join(rng.choice(_CHARACTERS, rng.integers(1, 7)))
    origin = (rng.uniform((0, 0.2), (0.7, 0.9)) * size_wh).astype(int).tolist()
    cv2.putText(letters, text, origin, cv2.FONT_HERSHEY_SIMPLEX, height_px / 24, 255, 1)
    nib = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (1 + pen_px // 2,) * 2)
    return cv2.dilate(letters, nib) * np.float32(1 / 255)


def _strokes(rng: Generator, size_wh: tuple[int, ...], height_px: float, pen_px: int) -> np.ndarray:
    """Joined-up writing, or characters of many short strokes."""
    start_xy, lines = rng.uniform(0.1, 0.8, 2) * size_wh, []
    for place in range(rng.integers(1, 5)):
        for _ in range(rng.integers(1, 8)):
            at_xy = start_xy + (rng.uniform(0, 0.7, 2) + np.array([place, 0])) * height_px
            heading_rad = rng.integers(4) * np.pi / 2 + rng.normal(0, 0.4)
            line = wander(rng, np.zeros(2), heading_rad, rng.uniform(2, 40), rng.uniform(0, 0.25))
            lines.append(at_xy + line * height_px / 40)
    return stroke((size_wh[0], size_wh[1]), lines, pen_px)


def draw_droplets(rng: Generator, picture: np.ndarray, seed_px: float) -> None:
    """Condensation on the lid, or bubbles. Each is a little lens with a rim and a highlight."""
    size_wh = picture.shape[1::-1]
    largest_px = float(np.clip(seed_px * log_uniform(rng, 0.08, 0.7), 2.5, 28))
    count = min(int(rng.uniform(0.02, 0.35) * np.prod(size_wh) / (2 * largest_px**2)) + 1, 250)
    inside, rims, highlights = (np.zeros(picture.shape[:2], np.uint8) for _ in range(3))
    light_deg, arc_deg = rng.uniform(0, 360), rng.uniform(15, 130)
    reach, thickness = rng.uniform(0.3, 0.9), rng.uniform(0.08, 0.3)
    for centre in rng.integers(0, size_wh, (count, 2)).tolist():
        axes_px = largest_px * rng.uniform(0.25, 1) * rng.uniform(0.9, 1.1, 2) + 1
        oval = centre, axes_px.astype(int).tolist(), 0, 0, 360, 255
        cv2.ellipse(inside, *oval, -1, cv2.LINE_AA)
        cv2.ellipse(rims, *oval, 1 + int(axes_px[0] * thickness / 2), cv2.LINE_AA)
        arc = centre, (axes_px * reach).astype(int).tolist(), light_deg, 0, arc_deg, 255
        cv2.ellipse(highlights, *arc, max(int(axes_px[0] * thickness), 1), cv2.LINE_AA)
    within, rim, highlight = (layer * np.float32(1 / 255) for layer in (inside, rims, highlights))
    slope_y, slope_x = np.gradient(blur(within, largest_px / 3))
    xs, ys = np.meshgrid(*(np.arange(side, dtype=np.float32) for side in size_wh))
    bend_px = np.float32(sometimes(rng, 0.5, -0.3, 0.6) * largest_px**2)
    bent_xy = xs + bend_px * slope_x, ys + bend_px * slope_y
    through = cv2.remap(picture, *bent_xy, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
    through = blur(through, 0.3 + largest_px * rng.uniform(0, 0.35)) * rng.uniform(0.85, 1.15)
    tint(picture, through, within)
    picture[:] = shade(picture, 1 - rng.uniform(-0.2, 0.55) * rim)
    tint(picture, WHITE * rng.uniform(0.8, 1), rng.uniform(0.3, 1) * highlight)


def draw_fog(rng: Generator, picture: np.ndarray, seed_px: float) -> None:
    size_wh, strength = picture.shape[1::-1], rng.uniform(0.15, 1)
    misted = blur(picture, 0.3 + strength * min(seed_px / 9, 4.5))
    misted += 0.6 * strength * rng.uniform(0.4, 1) * (rng.uniform(0.6, 0.9) - misted)
    misted = shade(misted, 1 + rng.uniform(0, 0.04) * noise(rng, size_wh, rng.uniform(1.5, 4)))
    tint(picture, misted, ramp(rng.uniform(0.6, 2) + noise(rng, size_wh, 300)))


def draw_tufts(
    rng: Generator, picture: np.ndarray, places_xy: list[np.ndarray], seed_px: float
) -> None:
    """Mould: woolly, with no edge and no direction, unlike a root."""
    size_wh, threads = picture.shape[1::-1], []
    for place_xy in places_xy:
        reach_px = seed_px * rng.uniform(0.2, 0.6)
        starts_xy = place_xy + rng.normal(0, reach_px / 2.5, (int(reach_px * 9), 2))
        ends_xy = starts_xy + direction(rng.uniform(0, 7, len(starts_xy))).T * reach_px / 3
        threads += list(np.stack([starts_xy, ends_xy], axis=1))
    wool = stroke(size_wh, threads)
    wool = ramp(0.3 * wool + rng.uniform(0.4, 1.1) * blur(wool, 1 + seed_px / 30))
    pale = hsv(rng.uniform(0, 360), rng.uniform(0, 0.08), rng.uniform(0.75, 0.98))
    spores = hsv(rng.uniform(60, 200), rng.uniform(0.1, 0.4), rng.uniform(0.15, 0.6))
    tint(picture, pale if rng.random() < 0.75 else spores, wool * rng.uniform(0.6, 1))


def mirror_in_wall(
    rng: Generator, picture: np.ndarray, centre_xy: np.ndarray, floor_px: float
) -> None:
    """A dish's wall shows a squeezed, streaked image of the seeds near the edge of its floor."""
    size_wh = picture.shape[1::-1]
    xs, ys = np.meshgrid(*(np.arange(side, dtype=np.float32) for side in size_wh))
    x, y = centre_xy.tolist()
    radii_px = cv2.magnitude(xs - x, ys - y) + 1e-3
    beyond_px = radii_px - floor_px
    shrink = ((floor_px - beyond_px * rng.uniform(1.3, 3.5)) / radii_px).astype(np.float32)
    mirrored = cv2.remap(picture, x + (xs - x) * shrink, y + (ys - y) * shrink, cv2.INTER_LINEAR)
    streaks = 1 - rng.uniform(0.2, 0.8) * np.cos(beyond_px / rng.uniform(0.8, 3)) ** 2
    wall = ramp(beyond_px / 2) * ramp((0.14 * floor_px - beyond_px) / 4) * (shrink > 0)
    tint(picture, blur(mirrored, 0.8), rng.uniform(0.3, 0.8) * wall * streaks)
