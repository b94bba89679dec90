"""Photos of loose dry seeds, with the exact outline of each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import TypeVar

import cv2
import numpy as np
from numpy.random import Generator

from sproutwatch.scenes import grounds
from sproutwatch.scenes.optics import photograph, random_optics
from sproutwatch.scenes.paint import hsv, log_uniform, noise, shade, to_uint8
from sproutwatch.scenes.water import Wetness, random_wetness
from sproutwatch.util.images import decode_rgb, encode_jpeg
from sproutwatch.vision.instances import Instance
from sproutwatch_trainer.synthetic import props
from sproutwatch_trainer.synthetic.cutouts import Cutout, Variety, draw_cutout, random_variety
from sproutwatch_trainer.synthetic.heaps import Placed, push_together, scatter_apart
from sproutwatch_trainer.synthetic.pasting import paste_seeds
from sproutwatch_trainer.synthetic.scenes import MIN_CONTRAST, dish_background

PAPER_RATIO = 0.3
_BODIES_A_VARIETY = 6
_MAX_SEEDS_A_256_PX_SQUARE = 60

T = TypeVar("T")


@dataclass(frozen=True)
class Setting:
    """What is None or empty is drawn at random for each photo.

    `heap_share` of the photos have their seeds pushed together; the rest follow `ratio`.
    """

    size_wh: tuple[int, int] = (256, 256)
    ratio: float = PAPER_RATIO
    heap_share: float = 0.0
    pool: Sequence[Cutout] = ()
    backgrounds: Sequence[np.ndarray] = ()
    length_px: float | None = None
    count: int | None = None


@dataclass(frozen=True)
class Photo:
    jpeg: bytes
    instances: list[Instance]


def random_photo(seed: int | tuple[int, ...], setting: Setting) -> Photo:
    """The same `seed` and `setting` always give the same photo."""
    rng = np.random.default_rng(seed)
    girth_px = _girth_px(rng)
    variety = random_variety(rng, girth_px)
    if setting.length_px:
        girth_px = setting.length_px / np.sqrt(variety.species.aspect)
        variety = replace(variety, species=replace(variety.species, length_px=setting.length_px))
    seeds = _lay_out(rng, _supply(rng, setting, variety, girth_px), setting)
    wetness = random_wetness(rng) if rng.random() < 0.12 and not setting.backgrounds else None
    picture = _ground(rng, setting, variety, girth_px, wetness)
    if not seeds and setting.count is None:
        props.draw_from_afar(rng, picture, variety.species.coat)
    instances = paste_seeds(rng, picture, seeds, girth_px, wetness)
    enlarged = setting.length_px is None and girth_px > 24 and rng.random() < 0.18
    return Photo(_develop(rng, picture, enlarged), instances)


def _pick(rng: Generator, items: Sequence[T]) -> T:
    return items[int(rng.integers(len(items)))]


def _girth_px(rng: Generator) -> float:
    """Mostly near the size that photos are scaled to; the rest teach the search for that scale."""
    return log_uniform(rng, *[(24, 54), (7, 24), (54, 150)][rng.choice(3, p=[0.74, 0.16, 0.1])])


def _supply(
    rng: Generator, setting: Setting, variety: Variety, girth_px: float
) -> Iterator[Placed]:
    """Seeds without end, each turned and zoomed at random."""
    cutouts, zoom, spread = setting.pool, girth_px, 0.05
    if not cutouts:
        varieties = [variety]
        if setting.length_px is None and rng.random() < 0.15:
            varieties += [random_variety(rng, max(9, girth_px * log_uniform(rng, 0.45, 1.7)))]
        bodies = _BODIES_A_VARIETY // len(varieties)
        cutouts = [draw_cutout(rng, one) for one in varieties for _ in range(bodies)]
        zoom, spread = 1, rng.uniform(0.02, 0.12)
    while True:
        own_zoom = zoom * np.exp(rng.normal(0, spread))
        yield Placed(_pick(rng, cutouts), rng.uniform(0, 7), own_zoom, np.zeros(2))


def _lay_out(rng: Generator, supply: Iterator[Placed], setting: Setting) -> list[Placed]:
    count = setting.count
    if count is None:
        most = _MAX_SEEDS_A_256_PX_SQUARE * np.prod(setting.size_wh) / 256**2
        share = 1 if setting.pool else log_uniform(rng, 0.15, 1) * rng.choice([1, 1, 1, 1, 0.15])
        count = int(np.ceil(most * share)) if setting.pool or rng.random() > 0.08 else 0
    seeds = islice(supply, count)
    if rng.random() < setting.heap_share:
        closeness = rng.uniform(0.85, 1.05) if rng.random() < 0.7 else rng.uniform(0.55, 0.85)
        return push_together(rng, seeds, setting.size_wh, closeness)
    return scatter_apart(rng, seeds, setting.size_wh, setting.ratio)


def _ground(
    rng: Generator, setting: Setting, variety: Variety, girth_px: float, wetness: Wetness | None
) -> np.ndarray:
    width, height = setting.size_wh
    if setting.backgrounds:
        return _window(rng, _pick(rng, setting.backgrounds), setting)
    if wetness and width == height:
        return dish_background(rng, width, variety.species, wetness.glint_colour)[0]
    coat = _mean_colour(setting.pool[0]) if setting.pool else variety.species.coat
    colour = _ground_colour(rng)
    while np.abs(colour - coat).sum() < MIN_CONTRAST:
        colour = _ground_colour(rng)
    picture = props.draw_backdrop(rng, setting.size_wh, colour)
    props.draw_props(rng, picture, girth_px)
    return picture


def _mean_colour(cutout: Cutout) -> np.ndarray:
    sums = cutout.body.rgba.sum(axis=(0, 1))
    return sums[:3] / sums[3]


def _ground_colour(rng: Generator) -> np.ndarray:
    if rng.random() < 0.75:
        return grounds.random_ground_colour(rng)
    plain = hsv(0, 0, rng.choice([0.01, 0.08, 0.98]))
    return plain if rng.random() < 0.6 else rng.random(3, np.float32)


def _window(rng: Generator, rgb: np.ndarray, setting: Setting) -> np.ndarray:
    width, height = setting.size_wh
    zoom = max(width / rgb.shape[1], height / rgb.shape[0])
    if zoom > 1:
        rgb = cv2.resize(rgb, np.ceil(np.array(rgb.shape[1::-1]) * zoom).astype(int).tolist())
    x, y = rng.integers(0, np.array(rgb.shape[1::-1]) - setting.size_wh + 1)
    return rgb[y : y + height, x : x + width] * np.float32(1 / 255)


def _develop(rng: Generator, picture: np.ndarray, enlarged: bool) -> bytes:
    """An `enlarged` photo was taken with fewer pixels, as tiny seeds are before a model runs."""
    size_wh = (picture.shape[1], picture.shape[0])
    lighting = 1 + rng.uniform(0, 0.1) * noise(rng, size_wh, max(size_wh) * rng.uniform(0.5, 1.5))
    rgb, optics = to_uint8(shade(np.maximum(picture, 0), lighting)), random_optics(rng)
    # There is seldom a lid over these seeds, and a photo that has been shrunk is crisp.
    blur_px = optics.blur_px * rng.choice([0.5, 1])
    optics = replace(optics, haze=optics.haze * rng.choice([0, 0, 0.3, 1]), blur_px=blur_px)
    if not enlarged:
        return encode_jpeg(photograph(rng, rgb, optics), int(rng.integers(70, 98)))
    small_wh = (np.array(size_wh) / rng.uniform(1.4, 2.8)).astype(int).tolist()
    small = cv2.resize(rgb, small_wh, interpolation=cv2.INTER_AREA)
    small = photograph(rng, small, replace(optics, blur_px=min(blur_px, 0.8)))
    small = decode_rgb(encode_jpeg(small, int(rng.integers(70, 98))), "photo")
    return encode_jpeg(cv2.resize(small, size_wh, interpolation=cv2.INTER_CUBIC), 95)
