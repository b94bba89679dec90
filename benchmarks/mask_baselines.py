"""The two classical methods that Yang et al. (2021) compare with. `masks.py` scores them."""

import cv2
import numpy as np
from scipy import ndimage
from skimage.measure import regionprops
from skimage.morphology import h_maxima
from skimage.segmentation import watershed

from sproutwatch.vision.instances import Instance, trace_rings

# The threshold, as a share of Otsu's, which alone takes a seed's shaded edge for ground.
LEVELS = (0.6, 0.8, 1.0)
# How far a peak must rise above its pass, as a share of a seed's radius.
DEPTHS = (0.06, 0.15, 0.3)
_SPECK_SHARE = 0.15


def threshold_contours(rgb: np.ndarray, level: float) -> list[Instance]:
    return _instances(ndimage.label(_foreground(rgb, level))[0])


def watershed_split(rgb: np.ndarray, level: float, depth: float) -> list[Instance]:
    mask = _foreground(rgb, level)
    inward_px = cv2.GaussianBlur(cv2.distanceTransform(mask, cv2.DIST_L2, 5), (0, 0), 1.5)
    peaks = h_maxima(inward_px, max(depth * inward_px.max(), 0.1))
    markers = ndimage.label(peaks, np.ones((3, 3)))[0]
    return _instances(watershed(-inward_px, markers, mask=mask))


def _foreground(rgb: np.ndarray, level: float) -> np.ndarray:
    """Otsu's threshold on the distance from the border's colour, which suits any plain ground."""
    lab = cv2.cvtColor(cv2.GaussianBlur(rgb, (0, 0), 1), cv2.COLOR_RGB2Lab).astype(np.float32)
    ground = np.median(np.concatenate([lab[0], lab[-1], lab[:, 0], lab[:, -1]]), axis=0)
    distance = np.linalg.norm(lab - ground, axis=2).clip(0, 255).astype(np.uint8)
    mask = (distance > level * cv2.threshold(distance, 0, 1, cv2.THRESH_OTSU)[0]).astype(np.uint8)
    mask = cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    # Spots on a coat are filled; the larger gaps between seeds are not.
    holes = ndimage.label(1 - mask)[0]
    radius_px = cv2.distanceTransform(mask, cv2.DIST_L2, 5).max()
    return mask | (np.bincount(holes.ravel()) < 0.1 * radius_px**2)[holes]


def _instances(labels: np.ndarray) -> list[Instance]:
    regions = regionprops(labels)
    if not regions:
        return []
    # Half of all the foreground lies in regions of this size or less.
    areas = np.sort([region.area for region in regions])
    typical_px2 = min(areas[np.searchsorted(areas.cumsum(), areas.sum() / 2)], labels.size / 100)
    return [
        Instance([trace_rings(region.image.astype(np.float32))[0] + region.bbox[1::-1]])
        for region in regions
        if region.area >= _SPECK_SHARE * typical_px2
    ]
