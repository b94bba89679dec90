"""What surrounds a wet seed: its shadow, a halo, mould, and the bright line of the meniscus."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from sproutwatch.scenes.paint import blur, direction, hsv, noise, ramp, sometimes, tint


@dataclass(frozen=True)
class Wetness:
    light_rad: float
    shadow: float
    shadow_px: float
    meniscus: float
    meniscus_gap_px: float
    meniscus_width_px: float
    meniscus_arc: float
    glint_colour: np.ndarray
    halo: float
    halo_px: float
    halo_colour: np.ndarray
    mould: float
    meniscus_slant: float = 0.35


def random_wetness(rng: Generator) -> Wetness:
    stain = hsv(rng.uniform(15, 60), rng.uniform(0, 0.8), rng.uniform(0.1, 0.8))
    slime = hsv(rng.uniform(20, 220), rng.uniform(0, 0.15), rng.uniform(0.7, 1))
    return Wetness(
        light_rad=rng.uniform(0, 2 * np.pi),
        shadow=rng.uniform(0.08, 0.55),
        shadow_px=rng.uniform(0.5, 4.5),
        meniscus=sometimes(rng, 0.6, 0.25, 1),
        meniscus_gap_px=rng.uniform(1.5, 7.5),
        meniscus_width_px=rng.uniform(0.5, 1.5),
        meniscus_arc=rng.uniform(0.1, 0.6) if rng.random() < 0.8 else rng.uniform(0.6, 2.2),
        glint_colour=hsv(rng.uniform(160, 230), rng.uniform(0, 0.2), rng.uniform(0.85, 1)),
        halo=sometimes(rng, 0.4, 0.1, 0.5),
        halo_px=rng.uniform(2, 9),
        halo_colour=stain if rng.random() < 0.65 else slime,
        mould=sometimes(rng, 0.08, 0.2, 0.6),
    )


def draw_surround(
    rng: Generator, body_mask: np.ndarray, radicle_mask: np.ndarray, wetness: Wetness
) -> np.ndarray:
    """The premultiplied layer that lies between the ground and the seed."""
    size_wh = (body_mask.shape[1], body_mask.shape[0])
    silhouette = np.maximum(body_mask, radicle_mask)
    distance_px = cv2.distanceTransform((silhouette < 0.5).astype(np.uint8), cv2.DIST_L2, 5)
    distance_px = blur(distance_px, 1.6)
    rgba = np.zeros((*body_mask.shape, 4), np.float32)
    uneven = noise(rng, size_wh, rng.uniform(6, 16))
    if wetness.halo:
        reach_px = wetness.halo_px * rng.uniform(0.6, 1.1) * (1 + 0.2 * uneven)
        halo = ramp((np.minimum(reach_px, 12) - distance_px) / rng.uniform(1, 5))
        tint(rgba, np.array([*wetness.halo_colour, 1], np.float32), wetness.halo * halo)
    shift = np.c_[np.eye(2), -direction(wetness.light_rad) * wetness.shadow_px]
    shadow = blur(cv2.warpAffine(silhouette, shift, size_wh), 1 + wetness.shadow_px / 2)
    tint(rgba, np.array([0, 0, 0, 1], np.float32), wetness.shadow * shadow)
    if wetness.mould and rng.random() < 0.5:
        fuzz = ramp(1 - distance_px / 12) * ramp(
            0.6 + 0.4 * uneven + 0.3 * noise(rng, size_wh, 1.5)
        )
        tint(rgba, np.array([0.9, 0.9, 0.88, 1], np.float32), wetness.mould * fuzz)
    if wetness.meniscus and rng.random() < 0.9:
        line = _meniscus(rng, distance_px + 0.5 * uneven, wetness)
        tint(rgba, np.array([*wetness.glint_colour, 1], np.float32), line)
    return rgba


def _meniscus(rng: Generator, distance_px: np.ndarray, wetness: Wetness) -> np.ndarray:
    """Water climbs the seed, and mirrors the lamp along the line where its slope is right."""
    outward_y, outward_x = np.gradient(distance_px)
    light_x, light_y = direction(wetness.light_rad + rng.normal(0, 0.2)).tolist()
    facing = (outward_x * light_x + outward_y * light_y) / (np.hypot(outward_x, outward_y) + 1e-3)
    arc = wetness.meniscus_arc * rng.uniform(0.6, 1.3)
    # The line may close in on the seed at one end, where it is most like a radicle.
    sideways = outward_x * light_y - outward_y * light_x
    gap = rng.uniform(0.7, 1.2) + rng.normal(0, wetness.meniscus_slant) * sideways
    gap_px = wetness.meniscus_gap_px * gap
    line = np.exp(-(((distance_px - np.minimum(gap_px, 11)) / wetness.meniscus_width_px) ** 2))
    return wetness.meniscus * rng.uniform(0.5, 1) * line * ramp((facing - 1 + arc) / arc * 2)
