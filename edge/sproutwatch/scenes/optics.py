"""What a lid, a cheap lens and a camera's processing do to a picture."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from sproutwatch.scenes.paint import blur, hsv, log_uniform, noise, sometimes


@dataclass(frozen=True)
class Optics:
    haze: float
    haze_colour: np.ndarray
    gains_rgb: np.ndarray
    gamma: float
    blur_px: float
    sharpening: float
    noise: float


def random_optics(rng: Generator) -> Optics:
    return Optics(
        haze=sometimes(rng, 0.65, 0.03, 0.45),
        haze_colour=hsv(rng.uniform(100, 240), rng.uniform(0, 0.35), rng.uniform(0.5, 0.95)),
        gains_rgb=rng.uniform(0.7, 1.15) * rng.normal(1, 0.055, 3),
        gamma=log_uniform(rng, 0.75, 1.3),
        blur_px=log_uniform(rng, 0.35, 1.3),
        sharpening=sometimes(rng, 0.6, 0.2, 1.3),
        noise=log_uniform(rng, 0.002, 0.025),
    )


def photograph(rng: Generator, rgb: np.ndarray, optics: Optics) -> np.ndarray:
    """The picture that a camera with these optics takes of a uint8 scene."""
    rgb = blur(rgb, optics.blur_px)
    levels = np.linspace(0, 1, 256)[:, None]
    hazed = levels + optics.haze * (optics.haze_colour - levels)
    curve = np.clip(hazed * optics.gains_rgb, 0, 1) ** optics.gamma
    rgb = cv2.LUT(rgb, np.round(curve * 255).astype(np.uint8)[None])
    grain = noise(rng, (rgb.shape[1], rgb.shape[0]), 1.1) * (255 * optics.noise)
    rgb = cv2.add(rgb, cv2.merge([grain.astype(np.int8)] * 3), dtype=cv2.CV_8U)
    if optics.sharpening:
        rgb = cv2.addWeighted(rgb, 1 + optics.sharpening, blur(rgb, 1.4), -optics.sharpening, 0)
    return rgb
