"""Measuring each dish's seeds once, in the first frame that shows them well."""

from collections import defaultdict

import numpy as np

from sproutwatch.analysis.inference import read_frame_rgb
from sproutwatch.errors import SproutwatchError
from sproutwatch.results.builder import load_results
from sproutwatch.results.model import DishResult, Results
from sproutwatch.store.database import Store
from sproutwatch.store.sizes import SeedSize, add_sizes, read_sizes
from sproutwatch.vision.dishes import cut_window
from sproutwatch.vision.model import Model
from sproutwatch.vision.morphology import measure_seeds

# A seed's girth as a share of its box, which leaves a margin.
_GIRTH_SHARE = 0.65


def with_sowing_sizes(store: Store, results: Results) -> Results:
    """Measure and store the dishes that have not been, and give the results with those sizes."""
    waiting = defaultdict(list)
    for dish in results.dishes:
        first = next(dish_frame for dish_frame in dish.frames if not dish_frame.flaw)
        if not dish.image and read_sizes(store, first.frame, first.cell) is None:
            waiting[first.frame].append((dish, first.cell or ""))
    if not waiting:
        return results
    model = Model(task="measuring")
    for frame, dishes in waiting.items():
        try:
            rgb = read_frame_rgb(store, results.captures[frame].frame)
        except SproutwatchError:
            continue  # pruned or damaged since: the sizes stay empty
        for dish, cell in dishes:
            add_sizes(store, frame, cell, _measure(rgb, dish, frame, model))
    return load_results(store, results.experiment, results.run)


def _measure(rgb: np.ndarray, dish: DishResult, frame: int, model: Model) -> list[SeedSize]:
    """The sizes of a dish's seeds. Their boxes say how large they are, which spares a search."""
    seen = dish.locator.observations
    boxes = np.array([one.body_xyxy[0] for one in seen if one.frames[:1].tolist() == [frame]])
    if not len(boxes):
        return []
    box_px = float(np.median(boxes[:, 2:] - boxes[:, :2]))
    corner_xy = np.floor(boxes[:, :2].min(axis=0) - box_px / 2).astype(int)
    size_wh = np.ceil(boxes[:, 2:].max(axis=0) + box_px / 2).astype(int) - corner_xy
    found = measure_seeds(
        cut_window(rgb, corner_xy, size_wh), model, girth_px=_GIRTH_SHARE * box_px
    )
    left, top = corner_xy.tolist()
    return [SeedSize(s.x + left, s.y + top, s.length_px, s.width_px) for s in found if s.whole]
