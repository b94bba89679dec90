"""How results compare with what a simulated rig really did."""

from dataclasses import dataclass, field

import numpy as np

from sproutwatch.results.model import Results
from sproutwatch.scenes.timelapse import Rig
from sproutwatch.tracking.registration import pair_up

_SAME_SEED_PX = 15


@dataclass
class Score:
    """Results against the truth. `onset_errors_h` is found less true, where both have an onset."""

    sown: int = 0
    found: int = 0
    invented: int = 0
    right_calls: int = 0
    onset_errors_h: list[float] = field(default_factory=list)


def score_results(results: Results, rig: Rig, step_h: float) -> Score:
    """Score a rig whose dishes stay put. A true onset counts at the first frame to show it."""
    score, dishes = Score(), {dish.name: dish for dish in results.dishes}
    end_h = (len(results.captures) - 1) * step_h
    for stay in rig.stays:
        seeds = dishes[stay.cell].seeds if stay.cell in dishes else []
        found = np.array([complex(seed.x, seed.y) for seed in seeds])
        pairs = pair_up(rig.places_xy(stay) @ (1, 1j), found, _SAME_SEED_PX)
        score.sown += len(pairs)
        score.found += int((pairs >= 0).sum())
        score.invented += len(seeds) - int((pairs >= 0).sum())
        for sown, index in zip(stay.dish.seeds, pairs, strict=True):
            true_h = np.ceil((sown.onset_h or np.inf) / step_h) * step_h
            score.right_calls += bool(index >= 0 and seeds[index].germinated == (true_h <= end_h))
            if (
                index >= 0
                and (found_h := seeds[index].germinated_h) is not None
                and true_h <= end_h
            ):
                score.onset_errors_h.append(float(found_h - true_h))
    return score
