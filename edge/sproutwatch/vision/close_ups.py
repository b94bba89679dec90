"""The close-up of one seed that the second opinion judges, cut from the camera's own pixels."""

import cv2
import numpy as np

CLOSE_UP_PX = 112
# A close-up spans so many diagonals of the seed's box: enough to see whose root is whose.
SPAN_DIAGONALS = 1.7


def close_up(
    rgb: np.ndarray, centre_xy: np.ndarray, diagonal_px: float, turn_deg: float = 0
) -> np.ndarray:
    span_px = SPAN_DIAGONALS * diagonal_px
    size_wh = np.array(rgb.shape[1::-1])
    left, top = corner_xy = np.clip(centre_xy - 0.75 * span_px - 2, 0, size_wh - 1).astype(int)
    right, bottom = np.maximum(centre_xy + 0.75 * span_px + 3, corner_xy + 1).astype(int)
    window = rgb[top:bottom, left:right]
    window_wh = np.array(window.shape[1::-1])
    # A warp only samples, so a large seed is first shrunk by averaging.
    shrunk_wh = np.ceil(window_wh * min(1.3 * CLOSE_UP_PX / span_px, 1)).astype(int)
    window = cv2.resize(window, shrunk_wh.tolist(), interpolation=cv2.INTER_AREA)
    linear = to_close_up(diagonal_px, turn_deg)
    half_pixel_xy = window_wh / shrunk_wh / 2
    shift_xy = (CLOSE_UP_PX - 1) / 2 + linear @ (corner_xy + half_pixel_xy - centre_xy)
    return cv2.warpAffine(
        window,
        np.c_[linear * window_wh / shrunk_wh, shift_xy],
        (CLOSE_UP_PX, CLOSE_UP_PX),
        flags=cv2.INTER_CUBIC,
        borderMode=cv2.BORDER_REPLICATE,
    )


def to_close_up(diagonal_px: float, turn_deg: float) -> np.ndarray:
    """The matrix that takes an offset from the seed's centre to one from the close-up's."""
    zoom = CLOSE_UP_PX / (SPAN_DIAGONALS * diagonal_px)
    return cv2.getRotationMatrix2D((0, 0), float(turn_deg), float(zoom))[:, :2]
