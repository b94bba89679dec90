"""Forgetting to press start loses nothing: unknown seeds open an experiment."""

import numpy as np

from sproutwatch.daemon.context import Context
from sproutwatch.experiment import Experiment
from sproutwatch.pipeline.lifecycle import new_experiment_id
from sproutwatch.pipeline.setups import named_alike_since
from sproutwatch.pipeline.tracking import Tracking
from sproutwatch.store.experiments import add_experiment, latest_experiment
from sproutwatch.store.frames import Frame
from sproutwatch.vision.dish_track import DishTrack
from sproutwatch.vision.quality import own_flaw
from sproutwatch.vision.sightings import Look


def open_if_sown(
    context: Context, frame: Frame, look: Look, ended: Experiment | None, tracking: Tracking | None
) -> None:
    """`tracking` has followed the bench since the start of the `ended` experiment, if any."""
    if latest_experiment(context.store) != ended:
        return  # someone has pressed start
    if ended and tracking:
        first_frames = _fresh_sowings(tracking, ended)
    else:
        sown = any(len(s.seeds) and not own_flaw(s.quality) for s in look.sightings)
        first_frames = [frame.id] if sown else []
    since = named_alike_since(context.store)
    if first_frames and frame.id >= since:
        experiment = Experiment(
            id=new_experiment_id(frame.stamp.wall_s),
            first_frame=max(min(first_frames), since),
            interval_s=context.config.capture.interval_s,
            automatic=True,
        )
        add_experiment(context.store, experiment)


def _fresh_sowings(tracking: Tracking, ended: Experiment) -> list[int]:
    """When each dish of new seeds first showed. Seedlings left to overgrow are not new seeds."""

    def fresh(dish: DishTrack) -> bool:
        firsts = [seed.observations().logits[0] for seed in dish.roster.seeds]
        return dish.roster.looks >= 2 and len(firsts) > 0 and float(np.median(firsts)) < 0

    bench = tracking.bench
    added = [dish for dish in bench.dishes.values() if not ended.holds(dish.first_frame)]
    return [dish.first_frame for dish in (*added, *bench.strangers.values()) if fresh(dish)]
