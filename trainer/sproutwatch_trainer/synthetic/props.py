"""What people photograph seeds on and beside: graph paper, dishes, coins, rulers and labels."""

import cv2
import numpy as np
from numpy.random import Generator

from sproutwatch.scenes import grounds
from sproutwatch.scenes.paint import (
    blur,
    direction,
    fill,
    flat,
    hsv,
    log_uniform,
    noise,
    ramp,
    shade,
    stroke,
    tint,
)


def draw_backdrop(rng: Generator, size_wh: tuple[int, int], colour: np.ndarray) -> np.ndarray:
    kind = rng.random()
    if kind < 0.12:  # a scanner's lid, or a light table
        return flat(size_wh, colour)
    draw = grounds.draw_table if kind < 0.22 else grounds.draw_ground
    picture = draw(rng, size_wh, colour)
    if rng.random() < 0.15:
        draw_graph_lines(rng, picture)
    if rng.random() < 0.2:  # dust
        tint(picture, hsv(40, 0.1, rng.uniform(0.4, 1)), grounds.draw_glitter(rng, size_wh))
    if rng.random() < 0.6:
        grounds.draw_litter(rng, picture)
    return picture


def draw_props(rng: Generator, picture: np.ndarray, girth_px: float) -> None:
    """`girth_px` is the seeds' size."""
    if rng.random() < 0.2 and 4 * girth_px < min(picture.shape[:2]) / 2:
        size_wh = np.array(_size_wh(picture))
        radius_px = rng.uniform(4 * girth_px, size_wh.min() / 2)
        _draw_vessel(rng, picture, size_wh * rng.uniform(0.35, 0.65, 2), radius_px)
    for chance, draw in ((0.14, draw_card), (0.12, draw_ruler), (0.14, draw_coin)):
        if rng.random() < chance:
            draw(rng, picture, rng.uniform(0.1, 0.9, 2) * picture.shape[1::-1], girth_px)
    if rng.random() < 0.08:
        _draw_text(rng, picture, rng.uniform(0, 0.7, 2) * picture.shape[1::-1], girth_px)


def draw_from_afar(rng: Generator, picture: np.ndarray, colour: np.ndarray) -> None:
    """Heaps and dishes of seeds too small to count. Neither is one large seed."""
    grit_px = rng.uniform(0.5, 2)
    for middle_xy in rng.uniform(0.05, 0.95, (rng.integers(2, 5), 2)) * picture.shape[1::-1]:
        count = int(log_uniform(rng, 60, 700))
        reach_px = np.sqrt(count) * grit_px * rng.uniform(0.9, 1.6)
        if rng.random() < 0.6:
            count, reach_px = int(log_uniform(rng, 3, 200)), log_uniform(rng, 14, 80)
            _draw_vessel(rng, picture, middle_xy, 1.25 * reach_px)
        away_px = np.sqrt(rng.random(count)) * reach_px
        for xy in middle_xy + (direction(rng.uniform(0, 7, count)) * away_px).T:
            paint = (colour * rng.uniform(0.6, 1.1)).tolist()
            cv2.circle(picture, (xy * 4).astype(int).tolist(), int(grit_px * 4), paint, -1, 8, 2)


def _draw_vessel(rng: Generator, picture: np.ndarray, at_xy: np.ndarray, radius_px: float) -> None:
    """A petri dish or a saucer."""
    size_wh = _size_wh(picture)
    circle_xy = direction(np.linspace(0, 2 * np.pi, 90)).T * radius_px
    rim = hsv(rng.uniform(0, 360), rng.uniform(0, 0.25), rng.uniform(0.4, 1))
    tint(picture, rim, fill(size_wh, circle_xy + at_xy) * rng.uniform(0.3, 1))
    lining = fill(size_wh, circle_xy * rng.uniform(0.8, 0.96) + at_xy)
    tint(picture, grounds.random_ground_colour(rng), lining * rng.choice([0.3, 1, 1]))
    for share in rng.uniform(0.85, 1, rng.integers(0, 3)):
        ring = stroke(size_wh, [circle_xy * share + at_xy])
        tint(picture, hsv(0, 0, rng.choice([0.2, 1])), ring * rng.uniform(0.1, 0.6))


def _size_wh(picture: np.ndarray) -> tuple[int, int]:
    return picture.shape[1], picture.shape[0]


def _frame(rng: Generator) -> np.ndarray:
    """Two unit vectors at a right angle, mostly almost square to the picture."""
    square_rad = rng.integers(4) * np.pi / 2 + rng.normal(0, 0.04)
    cos, sin = direction(square_rad if rng.random() < 0.6 else rng.uniform(0, 7))
    return np.array([[cos, sin], [-sin, cos]])


def _rectangle(half_x_px: float, half_y_px: float) -> np.ndarray:
    return np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * (half_x_px, half_y_px)


def draw_graph_lines(rng: Generator, picture: np.ndarray) -> None:
    size_wh, frame, pitch_px = _size_wh(picture), _frame(rng), log_uniform(rng, 4, 45)
    reach_px, middle_xy = max(size_wh), np.array(size_wh) * rng.uniform(0.4, 0.6)
    ink = hsv(rng.uniform(0, 360), rng.uniform(0, 0.9), rng.uniform(0.1, 0.8))
    for every, width_px in ((1, 1), (rng.choice([5, 10]), int(rng.integers(1, 4)))):
        offsets_px = np.arange(-reach_px, reach_px, pitch_px * every)
        lines = [np.array([[at, -reach_px], [at, reach_px]]) for at in offsets_px]
        lines = [line @ axes + middle_xy for line in lines for axes in (frame, frame[::-1])]
        tint(picture, ink, stroke(size_wh, lines, width_px) * rng.uniform(0.2, 0.8))


def draw_card(rng: Generator, picture: np.ndarray, at_xy: np.ndarray, girth_px: float) -> None:
    """A label, the edge of a sheet, or a colour chart."""
    size_wh, frame = _size_wh(picture), _frame(rng)
    half_px = girth_px * log_uniform(rng, 0.6, 5)
    card = fill(size_wh, _rectangle(half_px * rng.uniform(1, 2.5), half_px) @ frame + at_xy)
    tint(picture, hsv(rng.uniform(0, 360), rng.uniform(0, 0.3), rng.uniform(0.1, 1)), card)
    if rng.random() < 0.6:
        _draw_text(rng, picture, at_xy - (half_px, 0), half_px / 2)
        return
    for cell in np.mgrid[-1:2, -1:2].reshape(2, -1).T:
        patch_xy = (_rectangle(0.26, 0.26) + 0.62 * cell) * half_px @ frame + at_xy
        tint(picture, rng.random(3, np.float32), fill(size_wh, patch_xy))


def draw_ruler(rng: Generator, picture: np.ndarray, at_xy: np.ndarray, girth_px: float) -> None:
    size_wh, frame = _size_wh(picture), _frame(rng)
    mm_px = max(girth_px / log_uniform(rng, 2, 10), 2)
    half_px, marks = mm_px * rng.uniform(6, 14), int(rng.integers(25, 75))
    value = rng.uniform(0.1, 1)
    strip = fill(size_wh, _rectangle(marks * mm_px, half_px) @ frame + at_xy)
    tint(picture, hsv(rng.uniform(20, 230), rng.uniform(0, 0.5), value), strip)
    ticks = [
        np.array([[at, 0], [at, 2 + (at % 5 == 0) + 2 * (at % 10 == 0)]]) * mm_px - (0, half_px)
        for at in range(-marks, marks)
    ]
    ink = hsv(0, 0, 0.05 if value > 0.4 else 0.9)
    tint(picture, ink, stroke(size_wh, [tick @ frame + at_xy for tick in ticks], 1 + (mm_px > 8)))
    for number, at in enumerate(range(-marks // 10 + 1, marks // 10)):
        _print(picture, str(number), frame[0] * at * 10 * mm_px + at_xy, 4 * mm_px, ink)


def draw_coin(rng: Generator, picture: np.ndarray, at_xy: np.ndarray, girth_px: float) -> None:
    size_wh = _size_wh(picture)
    radius_px = min(girth_px * log_uniform(rng, 0.9, 3), 0.3 * min(size_wh))
    circle_xy = direction(np.linspace(0, 2 * np.pi, 90)).T * radius_px
    disc, face = (fill(size_wh, circle_xy * zoom + at_xy) for zoom in (1, rng.uniform(0.86, 0.94)))
    relief = ramp(3 * noise(rng, size_wh, radius_px / rng.uniform(3, 9)) - 1) * face + disc - face
    _print(relief, str(rng.choice([1, 2, 5, 10, 50])), at_xy - radius_px * 0.4, radius_px, 1)
    slope = np.gradient(blur(relief, 0.5 + radius_px / 70), axis=int(rng.integers(2)))
    gain = 1 + rng.uniform(0.5, 2) * slope + 0.1 * noise(rng, size_wh, radius_px * 1.5)
    saturation = rng.choice([0.04, 0.4, 0.55])
    metal = flat(size_wh, hsv(rng.uniform(18, 52), saturation, rng.uniform(0.4, 0.85)))
    picture[:] = shade(picture, 1 - rng.uniform(0, 0.7) * blur(disc, 2))
    tint(picture, shade(metal, gain), disc)
    if rng.random() < 0.25:  # two metals
        tint(picture, shade(metal.mean(2, keepdims=True).repeat(3, 2), gain), face * disc * 0.8)


def _draw_text(rng: Generator, picture: np.ndarray, at_xy: np.ndarray, height_px: float) -> None:
    text = "".join(rng.choice(list("0123456789ABDOQRSabdegop -"), rng.integers(2, 9)))
    ink = hsv(rng.uniform(0, 360), rng.random(), rng.uniform(0.03, 0.5))
    _print(picture, text, at_xy, height_px * rng.uniform(0.4, 1.3), ink)


def _print(
    picture: np.ndarray, text: str, corner_xy: np.ndarray, height_px: float, ink: np.ndarray | int
) -> None:
    letters = np.zeros(picture.shape[:2], np.uint8)
    origin = (int(corner_xy[0]), int(corner_xy[1] + height_px))
    weight = 1 + int(height_px / 12)
    cv2.putText(letters, text, origin, cv2.FONT_HERSHEY_SIMPLEX, height_px / 24, 255, weight)
    picture[letters > 127] = ink
