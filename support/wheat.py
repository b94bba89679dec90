"""Another lab's time-lapse of wheat on black cloth, with onsets that its authors' network gave."""

import numpy as np

from sproutwatch.experiment import Layout
from support.command import read_csv
from support.data import GERMINATION

WHEAT = GERMINATION / "wheat"
WHEAT_LAYOUT = Layout(shape="tray", size_mm=170)
_DOUBTFUL_SEEDS = ("11", "22")
# A little more than the time between pictures, and than the labels' rounding.
_STEP_H, _ROUNDING_H = 5.2, 0.1


def wrong_wheat_onsets(dish):
    """The hours of the wrong calls by seed, and the number of clear onsets.

    A call is right from one picture before the first protrusion until the radicle has emerged.
    """
    clear = [row for row in read_csv(WHEAT / "onsets.csv") if row["seed"] not in _DOUBTFUL_SEEDS]
    wrong = {}
    for row in clear:
        seed = min(dish.seeds, key=lambda s: np.hypot(s.x - float(row["x"]), s.y - float(row["y"])))
        from_h, to_h = float(row["protrusion_h"]) - _STEP_H, float(row["radicle_h"]) + _ROUNDING_H
        if not seed.germinated or not from_h <= seed.germinated_h <= to_h:
            wrong[row["seed"]] = seed.germinated_h
    return wrong, len(clear)
