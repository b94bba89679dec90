"""What all overlays share."""

import cv2
import numpy as np

# Okabe and Ito's colours, which colour-blind readers tell apart.
BLUE_RGB, ORANGE_RGB, VERMILION_RGB = (86, 180, 233), (230, 159, 0), (213, 94, 0)
_SUBPIXEL_BITS = 4


def draw_lines(
    picture: np.ndarray,
    lines_xy: list[np.ndarray],
    colour: tuple[int, ...],
    closed: bool = False,
    width_px: int = 1,
) -> None:
    """Smooth lines through points that count from a pixel's corner."""
    fixed = [np.round((line - 0.5) * 2**_SUBPIXEL_BITS).astype(np.int32) for line in lines_xy]
    cv2.polylines(picture, fixed, closed, colour, width_px, cv2.LINE_AA, _SUBPIXEL_BITS)
