"""Every seed in a photo of any size, whatever the size of its seeds."""

import numpy as np

from sproutwatch.errors import SproutwatchError
from sproutwatch.vision.instances import Instance, typical_girth_px
from sproutwatch.vision.masks import without_repeats
from sproutwatch.vision.model import Model
from sproutwatch.vision.tiles import tiles

# In the model's pixels. A seed up to twice the margin long lies whole in the tile of its centre.
_MARGIN_PX = 88
# The model sees seeds over a tenfold range of size, so steps of three miss none.
_SEARCH_ZOOMS = (1 / 9, 1 / 3, 1.0)
SURE_SCORE = 0.9
_SURE_SEEDS = 8
# A doubtful find with less than this share of the sure ones' girth is dust or a glint.
_SPECK_GIRTH = 0.6
MOST_ZOOM, _NEAR_ENOUGH = 3.0, 1.25


def find_seeds(rgb: np.ndarray, model: Model, girth_px: float | None = None) -> list[Instance]:
    """The seeds, best first, in the photo's own pixels.

    `girth_px`, the diameter of a disc of a typical seed's area, spares the search for their size.
    """
    girth_px = girth_px or _search_girth_px(rgb, model)
    if girth_px is None:
        return []
    zoom = _zoom_for(girth_px, model)
    seeds = _scan(rgb, model, zoom)
    better = _zoom_for(typical_girth_px(seeds), model) if seeds else zoom
    return seeds if 1 / _NEAR_ENOUGH < better / zoom < _NEAR_ENOUGH else _scan(rgb, model, better)


def _zoom_for(girth_px: float, model: Model) -> float:
    return min(model.card.girth_px / girth_px, MOST_ZOOM)


def _search_girth_px(rgb: np.ndarray, model: Model) -> float | None:
    """Coarse to fine, since coarse is cheap, until there are seeds enough to be sure."""
    best: list[Instance] = []
    for zoom in _SEARCH_ZOOMS:
        seeds = _scan(rgb, model, zoom, glance=True)
        best = max(best, seeds, key=_evidence)
        sure = _sure(best)
        # Where they look tiny, they may be clumps of smaller ones.
        if len(sure) >= _SURE_SEEDS and typical_girth_px(sure) * zoom >= model.card.girth_px / 4:
            break
    return typical_girth_px(sure or best) if best else None


def _sure(seeds: list[Instance]) -> list[Instance]:
    return [seed for seed in seeds if seed.score >= SURE_SCORE]


def _without_specks(seeds: list[Instance]) -> list[Instance]:
    sure = _sure(seeds)
    least_px2 = _SPECK_GIRTH**2 * np.median([seed.area_px2 for seed in sure]) if sure else 0
    return [seed for seed in seeds if seed.score >= SURE_SCORE or seed.area_px2 >= least_px2]


def _evidence(seeds: list[Instance]) -> float:
    """By count, dust would outvote one bean; by area, a coin would outvote a pinch of cress."""
    return sum(seed.score**8 * np.sqrt(seed.area_px2) for seed in seeds)


def _scan(rgb: np.ndarray, model: Model, zoom: float, glance: bool = False) -> list[Instance]:
    """A `glance` is only for the seeds' size: its tiles do not overlap, and may overflow."""
    whole: list[Instance] = []
    cut: list[Instance] = []
    for tile in tiles(rgb, zoom, 0 if glance else _MARGIN_PX):
        candidates, complete = model.segment(tile.rgb, model.card.min_score)
        if not complete and not glance:
            raise SproutwatchError(
                "it has too many seeds that are far smaller than the rest; photograph sizes apart"
            )
        for candidate in candidates:
            seed = candidate.moved(1 / zoom, tile.corner_xy)
            if tile.owns((seed.xyxy[:2] + seed.xyxy[2:]) / 2):
                (cut if tile.cuts(seed.xyxy) else whole).append(seed)
    return _without_specks(without_repeats(_best_first(whole) + _best_first(cut)))


def _best_first(seeds: list[Instance]) -> list[Instance]:
    return sorted(seeds, key=lambda seed: -seed.score)
