"""How well a picture shows a dish: what is measured of it, and what is concluded from that.

Levels are of 255. A flaw means that the picture gives no evidence. Short of that, its `Clarity`
says how well it could show a first radicle.
"""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from sproutwatch.flags import DishFlag, Flaw
from sproutwatch.vision.detections import Detections
from sproutwatch.vision.seed_edges import measure_seed_edges

# Below this level, a camera's noise is as strong as a root.
_DARK_LEVEL = 32
# Exposure drifts by a tenth, so less than this share of the day's light is a night.
_NIGHT_SHARE = 0.3
# With nothing darker than this, and so narrow a range, not even a seed stands out.
_WASHED_OUT_LEVEL, _WASHED_OUT_RANGE = 205, 35
# In levels a pixel. A bare floor has no edge this steep, and so no sharpness to measure.
_MIN_EDGE = 1.5
# Even one small seed has this many pixels on its edge.
_EDGE_PIXELS = 30
# Added to a level that is divided by, so that noise on black is not great contrast.
_BLACK_LEVEL = 10
# What a blur of about 3 px leaves. It hides a first radicle unless the seeds are large.
_MIN_SHARPNESS = 1.3
# Of the dish's usual contrast and sharpness: with less left, the model invents and misses roots.
_FOG_CONTRAST_SHARE, _BLUR_SHARPNESS_SHARE = 0.4, 0.5
# Fog and blur widen the seeds' edges by more than this factor. Paper that pales does not.
_SOFTENED = 1.2
# Squares that a seed cannot fill, and how far one's colour is from the floor's if it is covered.
_PATCHES_ACROSS, _PATCH_LEVELS = 26, 40
# A hand covers at least this share of the floor. Seedlings grow over it far more slowly.
_HAND_SHARE = 0.12
# Glare saturates every channel. In a dim picture, it is a patch wider than most seeds that is
# within this share of the palest level, and further above the paper than uneven light is.
_GLARE_LEVEL, _GLARE_PALEST_SHARE, _GLARE_OVER_PAPER = 240, 0.93, 60
# A thumbnail has about 6 px of a crop in one, and a patch of glare is this many of those across.
_THUMBNAIL_PX, _GLARE_PATCH_PX = 104, 7
# Seeds are sown within this share of a crop's width, which leaves the rim's own glints out.
_SOWN_SHARE = 0.82
# The share of the floor that can hide one seed.
_SEED_SHARE = 0.003
# White paper darkens by less than this factor when it is wetted.
_WETTED = 0.8

# Each pair is where a first radicle begins to fade, and where it has gone.
# Blur, in seed lengths: a first radicle is about a tenth of its seed.
_FOCUS_RANGE = (0.055, 0.125)
# The share of the seeds' first contrast that fog has left.
_FOG_RANGE = (0.8, 0.2)
# Whiteness. In light of one colour, a white root is no paler than its seed.
_LIGHT_RANGE = (0.5, 0.0)
# In seed lengths. A seed's glints fade in its first hours, which passes for less blur than this.
_FOG_BLUR = 0.025
# A picture less clear than this is worth a flag.
_DOUBTED_CLARITY = 0.65


@dataclass(frozen=True)
class Quality:
    """What is measured of a dish's picture, well inside the rim, which stays sharp in fog.

    `sharpness` is how much the strongest edges lose to a further blur: 1 when they are already
    blurred, and about 2 when crisp. `patchiness` is the share of the floor that has another colour,
    `glare` the share that is under glare, and `ground` its median level. `whiteness` is the weakest
    colour of the light over the strongest. `seed_blur` and `seed_contrast` are of `SeedEdges`.

    A value is None where there are no seeds to measure, or version 0.1.0 did not measure it.
    """

    darkest: float
    brightest: float
    contrast: float
    sharpness: float
    patchiness: float
    glare: float | None = None
    ground: float | None = None
    whiteness: float | None = None
    seed_blur: float | None = None
    seed_contrast: float | None = None


class Clarity(NamedTuple):
    """How well a picture could show a first radicle, from 0 to 1, by each thing that hinders it."""

    focus: float = 1
    lid: float = 1
    light: float = 1

    @property
    def overall(self) -> float:
        """Fog blurs too, so the two are not counted twice."""
        return min(self.focus, self.lid) * self.light

    @property
    def doubts(self) -> list[DishFlag]:
        """The flags that a dish earns by pictures like this."""
        causes = {
            DishFlag.FOGGED: self.lid,
            DishFlag.BLURRED: self.focus,
            DishFlag.ODD_LIGHT: self.light,
        }
        return [doubt for doubt, clarity in causes.items() if clarity < _DOUBTED_CLARITY]


def measure_quality(crop_rgb: np.ndarray, seeds: Detections | None = None) -> Quality:
    """`seeds` are those found in the crop, in its pixels."""
    height, width = crop_rgb.shape[:2]
    floor = crop_rgb[height // 6 : -height // 6, width // 6 : -width // 6]
    half = cv2.resize(floor, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_LINEAR)
    smooth = cv2.GaussianBlur(half.astype(np.float32), (0, 0), 0.6)
    # The channel that shows the seeds best: red seeds on a blue cloth may be one shade of grey.
    channel = max(cv2.split(smooth), key=lambda plane: float(cv2.meanStdDev(plane)[1].item()))
    edge, blurred_edge = _edge(channel), _edge(cv2.GaussianBlur(channel, (0, 0), 1.5))
    grey = cv2.GaussianBlur(cv2.cvtColor(smooth, cv2.COLOR_RGB2GRAY), (5, 5), 0)
    measures = {
        "darkest": grey.min(),
        "brightest": grey.max(),
        "contrast": blurred_edge / (channel.mean() + _BLACK_LEVEL),
        "sharpness": edge / max(blurred_edge, 1e-3) if edge > _MIN_EDGE else 0,
        "patchiness": _patchiness(half),
        **_light(crop_rgb),
    }
    if seeds and (edges := measure_seed_edges(crop_rgb, seeds)):
        measures |= {"seed_blur": edges.blur, "seed_contrast": edges.contrast}
    return Quality(**{name: round(float(value), 4) for name, value in measures.items()})


def own_flaw(quality: Quality) -> Flaw | None:
    """What is wrong with the picture, judged by itself."""
    if quality.brightest < _DARK_LEVEL:
        return Flaw.DARK
    level_range = quality.brightest - quality.darkest
    if quality.darkest > _WASHED_OUT_LEVEL and level_range < _WASHED_OUT_RANGE:
        return Flaw.WASHED_OUT
    seeds_are_large = quality.seed_blur is not None and quality.seed_blur < np.mean(_FOCUS_RANGE)
    if 0 < quality.sharpness < _MIN_SHARPNESS and not seeds_are_large:
        return Flaw.BLURRED
    return None


def changed_flaw(quality: Quality, usual: Quality) -> Flaw | None:
    """What is wrong with the picture, judged against how the same dish usually looks."""
    if is_dark_beside(quality, usual):
        return Flaw.DARK
    if _may_have_softened(quality, usual):
        if quality.contrast < _FOG_CONTRAST_SHARE * usual.contrast:
            return Flaw.FOGGED
        if 0 < quality.sharpness - 1 < _BLUR_SHARPNESS_SHARE * (usual.sharpness - 1):
            return Flaw.BLURRED
    return Flaw.OBSCURED if quality.patchiness > usual.patchiness + _HAND_SHARE else None


def judge_clarity(quality: Quality, first: Quality) -> Clarity:
    """Fog is judged against the dish's `first` pictures, so that it shows however slowly it comes.

    Blur is judged against the seeds' size, so that it shows even if it was always there.
    """
    light = 1 if quality.whiteness is None else _fading(quality.whiteness, _LIGHT_RANGE)
    if quality.seed_blur is None:
        return Clarity(light=light)
    lid = 1.0
    added_blur = np.sqrt(max(quality.seed_blur**2 - (first.seed_blur or 0) ** 2, 0))
    if first.seed_contrast and added_blur > _FOG_BLUR and _may_have_softened(quality, first):
        lid = _fading((quality.seed_contrast or 0) / first.seed_contrast, _FOG_RANGE)
    return Clarity(_fading(quality.seed_blur, _FOCUS_RANGE), lid, light)


def is_dark_beside(quality: Quality, other: Quality) -> bool:
    return quality.brightest < _NIGHT_SHARE * other.brightest


def has_cleared(then: Quality, now: Quality) -> bool:
    """Whether something that could hide seeds has gone: glare, a cover, fog or a night."""
    glare_then, glare_now = then.glare or 0, now.glare or 0
    return (
        glare_then > 2 * glare_now + _SEED_SHARE
        or then.patchiness > now.patchiness + _HAND_SHARE
        or is_dark_beside(then, now)
        or judge_clarity(then, now).overall < _DOUBTED_CLARITY * judge_clarity(now, now).overall
    )


def is_glaring(quality: Quality) -> bool:
    """Whether enough of the floor is white to hide every seed. It may only be white paper."""
    return (quality.glare or 0) > _HAND_SHARE


def was_glare(then: Quality, now: Quality) -> bool:
    """Whether a glaring picture showed glare: it has gone, and the paper is not that white."""
    white_paper = (now.ground or 0) > _WETTED * _GLARE_LEVEL and (then.glare or 0) > _SOWN_SHARE
    return is_glaring(then) and (then.glare or 0) > 2 * (now.glare or 0) and not white_paper


def _may_have_softened(quality: Quality, other: Quality) -> bool:
    if quality.seed_blur is None or other.seed_blur is None:
        return True
    return quality.seed_blur > _SOFTENED * other.seed_blur


def _fading(value: float, clear_to_gone: tuple[float, float]) -> float:
    clear, gone = clear_to_gone
    return min(max((value - gone) / (clear - gone), 0), 1)


def _edge(plane: np.ndarray) -> float:
    """The slope of the strongest edges, in levels a pixel."""
    slopes = cv2.magnitude(*(cv2.Sobel(plane, cv2.CV_32F, *order) for order in ((1, 0), (0, 1))))
    return float(np.partition(slopes.ravel(), -_EDGE_PIXELS)[-_EDGE_PIXELS:].mean()) / 8


def _patchiness(rgb: np.ndarray) -> float:
    patches = cv2.resize(rgb, (_PATCHES_ACROSS,) * 2, interpolation=cv2.INTER_AREA)
    colours = cv2.medianBlur(patches, 5).reshape(-1, 3).astype(np.float32)
    unlike_floor = np.abs(colours - np.median(colours, axis=0)).max(axis=1) > _PATCH_LEVELS
    return float(unlike_floor.mean())


def _light(crop_rgb: np.ndarray) -> dict[str, float]:
    """`glare`, `ground` and `whiteness`, from a thumbnail in which glints are averaged away."""
    thumbnail = cv2.resize(crop_rgb, (_THUMBNAIL_PX,) * 2, interpolation=cv2.INTER_AREA)
    middle_px = _THUMBNAIL_PX / 2
    rows, columns = np.ogrid[:_THUMBNAIL_PX, :_THUMBNAIL_PX]
    sown = np.hypot(rows - middle_px, columns - middle_px) < _SOWN_SHARE * middle_px
    weakest_channel = thumbnail.min(axis=2)
    paper, ground, palest = np.percentile(weakest_channel[sown], (5, 50, 100))
    level = min(max(_GLARE_PALEST_SHARE * palest, paper + _GLARE_OVER_PAPER), _GLARE_LEVEL)
    patch = np.ones((_GLARE_PATCH_PX,) * 2, np.uint8)
    glare = cv2.morphologyEx((weakest_channel >= level).astype(np.uint8), cv2.MORPH_OPEN, patch)
    # Something in view reflects each colour that the light has: a rim, a glint or a root.
    light_rgb = thumbnail.reshape(-1, 3).max(axis=0)
    return {
        "glare": glare[sown].mean(),
        "ground": ground,
        "whiteness": light_rgb.min() / max(light_rgb.max(), 1),
    }
