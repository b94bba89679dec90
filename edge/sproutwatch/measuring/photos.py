"""From a photo's file to its measured seeds, and the scale that turns pixels into millimetres."""

import math
from dataclasses import astuple, dataclass

import numpy as np

from sproutwatch.errors import SproutwatchError
from sproutwatch.experiment import Layout
from sproutwatch.vision.dishes import find_dishes
from sproutwatch.vision.model import Model
from sproutwatch.vision.morphology import MeasuredSeed, measure_seeds
from sproutwatch.vision.rims import Rim
from sproutwatch.vision.segmentation import SURE_SCORE

_MM_PER_INCH = 25.4
_MIN_SHARE_IN_DISH, _MIN_SEEDS_ACROSS_DISH = 0.8, 3
# Smaller than this, a fraction of a pixel is several percent.
_MIN_WIDTH_PX = 12
_MAX_DOUBTFUL_SHARE = 0.1


@dataclass(frozen=True)
class Scale:
    """The scale, given in one way or none. A file's own dpi is seldom true, and is not used."""

    mm_per_px: float | None = None
    dpi: float | None = None
    dish_mm: float | None = None

    def __post_init__(self) -> None:
        if len(self.given) > 1:
            raise SproutwatchError("give only one of --mm-per-px, --dpi and --dish-mm")
        if not all(0 < value < math.inf for value in self.given):
            raise SproutwatchError(f"a scale must be a number above 0, not {self.given[0]:g}")

    @property
    def given(self) -> list[float]:
        return [value for value in astuple(self) if value is not None]

    def of(self, dishes: list[Rim]) -> float | None:
        """Millimetres to a pixel."""
        if self.dish_mm:
            return self.dish_mm / (2 * dishes[0].radius_px)
        return _MM_PER_INCH / self.dpi if self.dpi else self.mm_per_px


@dataclass(frozen=True)
class MeasuredPhoto:
    """A photo's seeds, numbered from 1 in this order, and the `dishes` that gave its scale."""

    name: str
    size_wh: tuple[int, int]
    seeds: list[MeasuredSeed]
    mm_per_px: float | None
    dishes: list[Rim]

    @property
    def whole_seeds(self) -> list[MeasuredSeed]:
        return [seed for seed in self.seeds if seed.whole]

    @property
    def warnings(self) -> list[str]:
        if not self.seeds:
            return []
        doubtful = np.mean([seed.instance.score < SURE_SCORE for seed in self.seeds])
        applies = {
            "doubtful_count": doubtful > _MAX_DOUBTFUL_SHARE,
            "few_pixels": np.median([seed.width_px for seed in self.seeds]) < _MIN_WIDTH_PX,
        }
        return [warning for warning, holds in applies.items() if holds]


def measure_photo(name: str, rgb: np.ndarray, model: Model, scale: Scale) -> MeasuredPhoto:
    seeds = measure_seeds(rgb, model)
    dishes = _dishes_holding(rgb, seeds) if scale.dish_mm else []
    return MeasuredPhoto(name, (rgb.shape[1], rgb.shape[0]), seeds, scale.of(dishes), dishes)


def _dishes_holding(rgb: np.ndarray, seeds: list[MeasuredSeed]) -> list[Rim]:
    """A coin or a large seed is round too, so a dish must have the seeds in it."""
    dishes = list(find_dishes(rgb, Layout()).values())
    inside = [any(_holds(dish, seed) for dish in dishes) for seed in seeds]
    if not dishes or sum(inside) < _MIN_SHARE_IN_DISH * len(seeds):
        raise SproutwatchError("no dish was found round the seeds; give --mm-per-px instead")
    return dishes


def _holds(dish: Rim, seed: MeasuredSeed) -> bool:
    roomy = 2 * dish.radius_px > _MIN_SEEDS_ACROSS_DISH * seed.length_px
    return roomy and math.hypot(seed.x - dish.x, seed.y - dish.y) < dish.radius_px
