"""Size, shape and colour of the seeds in a photo."""

from dataclasses import dataclass

import cv2
import numpy as np

from sproutwatch.vision.instances import Instance, resample
from sproutwatch.vision.masks import rasterise
from sproutwatch.vision.model import Model
from sproutwatch.vision.occlusion import covered_shares
from sproutwatch.vision.segmentation import find_seeds

_HIDDEN_SHARE = 0.05
_JAW_ANGLES_RAD = np.radians(np.arange(0, 180, 0.5))
_JAWS_XY = np.stack([np.cos(_JAW_ANGLES_RAD), np.sin(_JAW_ANGLES_RAD)])
# A perimeter grows with the detail that it follows, so every seed gets the same.
_PERIMETER_POINTS = 64
_EDGE_GAP_SHARE = 0.02
_CORE_SHARE = 0.85


@dataclass(frozen=True)
class MeasuredSeed:
    """Of the part that can be seen. Length and width are the most and the least that a caliper
    reads as the seed turns in its jaws, so neither depends on how it lies.

    `angle_deg` is the direction of the length, clockwise from the picture's x axis.
    """

    instance: Instance
    x: float
    y: float
    length_px: float
    width_px: float
    angle_deg: float
    area_px2: float
    perimeter_px: float
    rgb: tuple[float, float, float]
    cut_by_edge: bool
    partly_hidden: bool

    @property
    def whole(self) -> bool:
        """If not, the seed counts, but it is larger than its measurements."""
        return not (self.cut_by_edge or self.partly_hidden)

    @property
    def roundness(self) -> float:
        """4π area / perimeter²: 1 for a disc."""
        return 4 * np.pi * self.area_px2 / self.perimeter_px**2

    @property
    def lab(self) -> list[float]:
        """CIELAB, taking the picture for sRGB."""
        from skimage.color import rgb2lab

        return rgb2lab(np.array(self.rgb) / 255).tolist()


def measure_seeds(
    rgb: np.ndarray, model: Model | None = None, girth_px: float | None = None
) -> list[MeasuredSeed]:
    """The seeds of an upright uint8 picture, in reading order and in its own pixels.

    Without `model` the shipped one is loaded. `girth_px` is as for `find_seeds`.
    """
    found = find_seeds(rgb, model or Model(task="measuring"), girth_px)
    return _in_reading_order(measure_instances(rgb, found))


def measure_instances(rgb: np.ndarray, instances: list[Instance]) -> list[MeasuredSeed]:
    pairs = zip(instances, covered_shares(instances), strict=True)
    return [measure_instance(rgb, instance, covered) for instance, covered in pairs]


def measure_instance(rgb: np.ndarray, instance: Instance, covered: float = 0) -> MeasuredSeed:
    length_px, width_px, angle_deg = calipers(instance)
    moments = cv2.moments(instance.outline_xy.astype(np.float32))
    centre_xy = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
    gaps_px = np.concatenate([instance.xyxy[:2], rgb.shape[1::-1] - instance.xyxy[2:]])
    return MeasuredSeed(
        instance,
        x=float(centre_xy[0]),
        y=float(centre_xy[1]),
        length_px=length_px,
        width_px=width_px,
        angle_deg=angle_deg,
        area_px2=instance.area_px2,
        perimeter_px=sum(
            cv2.arcLength(resample(ring_xy, _PERIMETER_POINTS), True)
            for ring_xy in instance.rings_xy
        ),
        rgb=_mean_colour(rgb, instance, centre_xy),
        cut_by_edge=bool(gaps_px.min() < max(1, _EDGE_GAP_SHARE * length_px)),
        partly_hidden=max(instance.hidden_share, covered) >= _HIDDEN_SHARE,
    )


def calipers(instance: Instance) -> tuple[float, float, float]:
    """Length and width in pixels, and the direction of the length in degrees."""
    readings_px = np.ptp(np.concatenate(instance.rings_xy) @ _JAWS_XY, axis=0)
    along_rad = _JAW_ANGLES_RAD[readings_px.argmax()]
    return float(readings_px.max()), float(readings_px.min()), float(np.degrees(along_rad))


def _mean_colour(
    rgb: np.ndarray, instance: Instance, centre_xy: np.ndarray
) -> tuple[float, float, float]:
    """Of the core, since pixels on the outline are part ground."""
    core = Instance([instance.outline_xy]).moved(_CORE_SHARE, (1 - _CORE_SHARE) * centre_xy)
    left, top, right, bottom = core.xyxy.astype(int)
    window = rgb[top : bottom + 1, left : right + 1]
    mask = rasterise(core, np.array([left, top]), np.array(window.shape[1::-1]))
    return cv2.mean(window, mask)[:3]


def _in_reading_order(seeds: list[MeasuredSeed]) -> list[MeasuredSeed]:
    """Row by row, so that seeds laid out in rows are numbered as a person would number them."""
    rows: list[list[MeasuredSeed]] = []
    for seed in sorted(seeds, key=lambda seed: seed.y):
        if not rows or seed.y - rows[-1][0].y > 0.7 * seed.length_px:
            rows.append([])
        rows[-1].append(seed)
    return [seed for row in rows for seed in sorted(row, key=lambda seed: seed.x)]
