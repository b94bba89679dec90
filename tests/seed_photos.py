"""Plain photos of seeds whose sizes are known without the renderer."""

import cv2
import numpy as np

from sproutwatch.vision.instances import Instance

COAT_RGB, GROUND_RGB = (205, 160, 90), (30, 32, 36)


def ellipse(x, y, length_px, width_px, turn_deg=0):
    around = np.linspace(0, 2 * np.pi, 90, endpoint=False)
    points = (length_px * np.cos(around) + 1j * width_px * np.sin(around)) / 2
    points = points * np.exp(1j * np.radians(turn_deg)) + x + 1j * y
    return Instance([np.stack([points.real, points.imag], axis=1)])


def photo_of(seeds, size_wh, coat=COAT_RGB, ground=GROUND_RGB):
    """Later seeds lie on top. Each is darker toward its edge, as a real one is."""
    picture = np.full((*size_wh[::-1], 3), ground, np.float32)
    for seed in seeds:
        near = (seed.xyxy[:2] - 2).astype(int).clip(0)
        window = picture[near[1] : int(seed.xyxy[3]) + 3, near[0] : int(seed.xyxy[2]) + 3]
        fine = np.zeros(np.array(window.shape[:2]) * 8, np.uint8)
        cv2.fillPoly(fine, [((seed.outline_xy - near) * 8 - 0.5).round().astype(np.int32)], 255)
        alpha = cv2.resize(fine, window.shape[1::-1], interpolation=cv2.INTER_AREA) / 255
        dome = cv2.GaussianBlur(alpha, (0, 0), np.sqrt(seed.area_px2) / 10)
        colour = (0.5 + 0.5 * dome)[..., None] * coat
        window += alpha[..., None] * (colour - window)
    return picture.round().astype(np.uint8)


def rows_of(columns, rows, length_px, aspect=1.5, pitch=1.3):
    """Seeds in reading order, each turned differently, and the size of a photo that holds them."""
    step_px = pitch * length_px
    seeds = [
        ellipse(
            (at % columns + 1) * step_px,
            (at // columns + 1) * step_px,
            length_px,
            length_px / aspect,
            37 * at,
        )
        for at in range(columns * rows)
    ]
    return seeds, (int((columns + 1) * step_px), int((rows + 1) * step_px))
