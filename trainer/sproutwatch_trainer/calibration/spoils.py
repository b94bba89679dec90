"""What spoils a dish's pictures as the hours pass.

Each function draws one mishap at random, and gives what it does to a float picture at an hour.
"""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from sproutwatch.scenes.paint import blur, hsv, log_uniform, noise, ramp

Spoil = Callable[[np.ndarray, float], np.ndarray]

_TILE_PX, _LID_RADIUS_PX = 624, 275


def growing_droplets(rng: Generator, end_h: float) -> Spoil:
    """Condensation on the lid: little lenses that appear within hours of each other and swell."""
    count = int(log_uniform(rng, 60, 400))
    angles_rad, away_px = rng.uniform(0, 2 * np.pi, count), 260 * np.sqrt(rng.random(count))
    centres_xy = _TILE_PX / 2 + np.c_[np.cos(angles_rad), np.sin(angles_rad)] * away_px[:, None]
    born_h = rng.uniform(0.02, 0.4) * end_h + rng.exponential(rng.uniform(0.1, 4), count)
    final_px = rng.uniform(5, 18) * rng.uniform(0.25, 1, count)
    first_share, light_deg = rng.uniform(0.2, 0.9), rng.uniform(0, 360)
    rim_gain, glint, glint_deg = rng.uniform(0.6, 0.95), rng.uniform(0.75, 1), rng.uniform(40, 120)

    def spoil(picture: np.ndarray, hour: float) -> np.ndarray:
        wet, unfocused = picture.copy(), blur(picture, 3)
        radii_px = final_px * (first_share + (1 - first_share) * hour / end_h)
        for index in np.flatnonzero(born_h <= hour):
            x, y = centres_xy[index].astype(int).tolist()
            radius_px = max(round(radii_px[index]), 2)
            window = np.s_[y - radius_px : y + radius_px + 1, x - radius_px : x + radius_px + 1]
            rows, columns = np.ogrid[-radius_px : radius_px + 1, -radius_px : radius_px + 1]
            inside = np.hypot(rows, columns) <= radius_px
            wet[window][inside] = unfocused[window][inside]
            cv2.circle(wet, (x, y), radius_px, (rim_gain * unfocused[y, x]).tolist())
            arc_px, width_px = (round(0.7 * radius_px),) * 2, max(radius_px // 5, 1)
            cv2.ellipse(wet, (x, y), arc_px, light_deg, 0, glint_deg, (glint,) * 3, width_px)
        return wet

    return spoil


def fog(rng: Generator, end_h: float) -> Spoil:
    """It thickens slowly, or comes and goes with the room's temperature."""
    thickest, phase_h, daily = rng.uniform(0.4, 1), rng.uniform(0, 24), rng.random() < 0.35
    blur_px, veil, grey = rng.uniform(2, 6), rng.uniform(0.3, 0.65), rng.uniform(0.65, 0.9)
    uneven = ramp(1 + rng.uniform(0, 0.3) * noise(rng, (_TILE_PX, _TILE_PX), 120))
    cover = (uneven * _disc((_TILE_PX / 2,) * 2, _LID_RADIUS_PX))[..., None]

    def spoil(picture: np.ndarray, hour: float) -> np.ndarray:
        share = max(np.sin(2 * np.pi * (hour + phase_h) / 24), 0) if daily else hour / end_h
        strength = float(thickest * share)
        misted = blur(picture, 0.1 + blur_px * strength)
        misted += veil * strength * (grey - misted)
        return picture + cover * (misted - picture)

    return spoil


def soft_focus(rng: Generator, end_h: float) -> Spoil:
    """From the start, or since someone knocked the camera."""
    blur_px = rng.uniform(1.2, 3)
    from_h = 0 if rng.random() < 0.7 else rng.uniform(0, end_h / 2)
    return lambda picture, hour: blur(picture, blur_px) if hour >= from_h else picture


def coloured_nights(rng: Generator, end_h: float) -> Spoil:
    """A safelight or a grow lamp, for part of each day."""
    gains_rgb = hsv(rng.choice([0, 120, 120, 290]), rng.uniform(0.6, 0.92), rng.uniform(0.6, 1))
    dusk_h, night_h = rng.uniform(0, 24), rng.uniform(8, 15)
    return lambda picture, hour: picture * gains_rgb if (hour - dusk_h) % 24 < night_h else picture


def glare(rng: Generator, end_h: float) -> Spoil:
    """A lamp mirrored in the water of a freshly sown dish."""
    cover = _disc(rng.uniform(200, 424, 2).tolist(), rng.uniform(60, 170))[..., None]
    until_h = rng.uniform(0.05, 0.3) * end_h
    return lambda picture, hour: picture + cover * (1.3 - picture) if hour < until_h else picture


def drying_paper(rng: Generator, end_h: float) -> Spoil:
    """Give it the bare dish, before the seeds are laid: only the paper pales."""
    palest, dry = rng.uniform(0.3, 0.8), rng.uniform(0.75, 0.9)
    cover = _disc((_TILE_PX / 2,) * 2, _LID_RADIUS_PX - 15)[..., None]
    return lambda picture, hour: picture + cover * float(palest * hour / end_h) * (dry - picture)


def _disc(centre_xy: tuple[float, ...] | list[float], radius_px: float) -> np.ndarray:
    """Its cover of each pixel of a tile, with a soft edge."""
    rows, columns = np.ogrid[:_TILE_PX, :_TILE_PX]
    inside_px = radius_px - np.hypot(columns - centre_xy[0], rows - centre_xy[1])
    return ramp(inside_px / 20 + 0.5).astype(np.float32)
