"""Everything that one photo shows: its seeds first, and then the dishes that they lie in."""

import numpy as np

from sproutwatch.experiment import Shape
from sproutwatch.vision.dishes import Crop, name_in_rows
from sproutwatch.vision.finder import Finds, find_candidates
from sproutwatch.vision.frame import DishDetections, FrameDetections, describe_dish
from sproutwatch.vision.model import Model
from sproutwatch.vision.quality import measure_quality, own_flaw
from sproutwatch.vision.rims import Rim, find_rims
from sproutwatch.vision.tiles import resized

WHOLE_PHOTO, OUTSIDE = "A1", "outside"
# Beside the usual seed of its photo, a find with a girth beyond these shares is a crumb or a label.
_GIRTH_SHARES = (0.45, 2.2)
# One search for rims covers radii down to 0.4 of its largest.
_RADIUS_STEP = 0.45
# Of the photo's shorter side: the edge may cut a little off a dish.
_LARGEST_RADIUS_SHARE = 0.6
_SHAPES: tuple[Shape, ...] = ("round", "square")
# A coin or a large seed is round too. A dish is at least this many seeds' girths in radius.
_MIN_RADIUS_GIRTHS = 2.5
# Rims that hold less than this share of the seeds are not what they were sown in.
_MIN_SHARE_IN_DISHES, _MIN_SHARE_IN_SQUARES = 0.4, 0.97
# Fewer seeds than this beside the dishes have been spilt. More are a dish whose rim was not found.
_MIN_SEEDS_OUTSIDE, _SURE_OUTSIDE_SCORE = 3, 0.95


def detect_photo(rgb: np.ndarray, model: Model) -> FrameDetections:
    """A photo with no dish in it is one dish, `WHOLE_PHOTO`."""
    finds = _of_one_size(find_candidates(rgb, model).deduplicated(model.card.min_score))
    if not len(finds.seeds):
        flaw = own_flaw(measure_quality(rgb)) if min(rgb.shape[:2]) >= 64 else None
        return FrameDetections(problem=f"it is {flaw.text}" if flaw else "no seeds found")
    shape, rims = _dishes_round(rgb, finds)
    if not rims:
        return _with_flaws([_describe(rgb, WHOLE_PHOTO, _rim_round(finds), finds, model)])
    away_px = [np.linalg.norm(finds.centres_xy - (rim.x, rim.y), axis=1) for rim in rims]
    nearest, inside = np.argmin(away_px, axis=0), _in_any(rims, shape, finds)
    dishes = [
        _describe(rgb, cell, rim, own, model)
        for cell, rim in name_in_rows(rims).items()
        if len((own := finds[inside & (nearest == rims.index(rim))]).seeds)
    ]
    outside = finds[~inside & (finds.seeds.scores >= _SURE_OUTSIDE_SCORE)]
    if len(outside.seeds) >= _MIN_SEEDS_OUTSIDE:
        dishes.append(_describe(rgb, OUTSIDE, _rim_round(outside), outside, model))
    return _with_flaws(dishes)


def _with_flaws(dishes: list[DishDetections]) -> FrameDetections:
    """A dish whose picture is flawed gets no result, so the photo must say why."""
    flaws = {dish.cell: flaw.text for dish in dishes if (flaw := own_flaw(dish.quality))}
    causes = [f"{cell if len(dishes) > 1 else 'it'} is {text}" for cell, text in flaws.items()]
    return FrameDetections(dishes, ", ".join(causes))


def _of_one_size(finds: Finds) -> Finds:
    if (sure_px := finds.sure_girth_px) is None:
        return finds
    shares = finds.seeds.girths_px / sure_px
    return finds[(_GIRTH_SHARES[0] < shares) & (shares < _GIRTH_SHARES[1])]


def _dishes_round(rgb: np.ndarray, finds: Finds) -> tuple[Shape, list[Rim]]:
    """Of the rims of every size and shape, the plainest set that has the seeds in it."""
    min_radius_px = _MIN_RADIUS_GIRTHS * float(np.median(finds.seeds.girths_px)) / finds.zoom
    best: tuple[Shape, list[Rim]] = "round", []
    best_merit, largest_px = 0.0, _LARGEST_RADIUS_SHARE * min(rgb.shape[:2])
    while largest_px > min_radius_px:
        for shape in _SHAPES:
            merit, rims = find_rims(rgb, largest_px, shape)
            if not rims or rims[0].radius_px < min_radius_px:
                continue
            share = _in_any(rims, shape, finds).mean()
            if merit * share > best_merit and _are_dishes(rims, shape, finds):
                best_merit, best = merit * share, (shape, rims)
        largest_px *= _RADIUS_STEP
    return best


def _are_dishes(rims: list[Rim], shape: Shape, finds: Finds) -> bool:
    """Whether the seeds were sown in these rims. A square also fits three sides of any sheet."""
    inside = _in_any(rims, shape, finds)
    if shape == "round":
        return bool(inside.mean() >= _MIN_SHARE_IN_DISHES)
    # No seed can lie across a wall.
    wall_share = float(np.median(finds.seeds.girths_px)) / finds.zoom / 2 / rims[0].radius_px
    on_a_wall = inside & ~_in_any(rims, shape, finds, 1 - wall_share)
    return len(rims) > 1 and inside.mean() >= _MIN_SHARE_IN_SQUARES and not on_a_wall.any()


def _in_any(rims: list[Rim], shape: Shape, finds: Finds, share: float = 1) -> np.ndarray:
    return np.any([rim.holds(finds.centres_xy, shape, share) for rim in rims], axis=0)


def _rim_round(finds: Finds) -> Rim:
    """A square that shows these seeds, with room for their roots."""
    near_xy, far_xy = finds.centres_xy.min(axis=0), finds.centres_xy.max(axis=0)
    radius_px = (far_xy - near_xy).max() / 2 + 1.5 * finds.diagonals_px.max()
    return Rim(*np.round([*(near_xy + far_xy) / 2, radius_px], 1).tolist())


def _describe(rgb: np.ndarray, cell: str, rim: Rim, finds: Finds, model: Model) -> DishDetections:
    corner_xy = np.round(np.array([rim.x, rim.y]) - rim.radius_px).astype(int).clip(0)
    far_xy = np.minimum(np.array([rim.x, rim.y]) + rim.radius_px, rgb.shape[1::-1]).astype(int)
    window = rgb[corner_xy[1] : far_xy[1], corner_xy[0] : far_xy[0]]
    # Enlarging would pass for blur.
    zoom = min(finds.zoom, 1)
    return describe_dish(cell, rim, finds, Crop(resized(window, zoom), corner_xy, zoom), model)
