"""Forgetting to press start loses nothing: unknown seeds open an experiment."""

import numpy as np

from sproutwatch.daemon.context import Context
from sproutwatch.experiment import Experiment
from sproutwatch.experiments.lifecycle import new_experiment_id
from sproutwatch.results.builder import ResultsBuilder
from sproutwatch.store.detections import read_detections
from sproutwatch.store.experiments import add_experiment, latest_experiment
from sproutwatch.store.frames import Frame
from sproutwatch.store.layouts import named_alike_since
from sproutwatch.tracking.dish_track import DishTrack
from sproutwatch.vision.frame import FrameDetections
from sproutwatch.vision.quality import own_flaw, was_glare


def open_if_sown(
    context: Context,
    frame: Frame,
    detections: FrameDetections,
    ended: Experiment | None,
    builder: ResultsBuilder | None,
) -> None:
    """Open an experiment if a frame shows new seeds.

    `builder` has followed the bench since the start of the `ended` experiment, if any.
    """
    if latest_experiment(context.store) != ended:
        return  # someone has pressed start
    if ended and builder:
        first_frames = _fresh_sowings(builder, ended)
    else:
        sown = any(len(s.seeds) and not own_flaw(s.quality) for s in detections.dishes)
        first_frames = [_first_showing(context, frame, detections)] if sown else []
    since = named_alike_since(context.store)
    if first_frames and frame.id >= since:
        experiment = Experiment(
            id=new_experiment_id(frame.stamp.wall_s),
            first_frame=max(min(first_frames), since),
            interval_s=context.config.capture.interval_s,
            automatic=True,
        )
        add_experiment(context.store, experiment)


def _first_showing(context: Context, frame: Frame, detections: FrameDetections) -> int:
    """The first frame of the dishes now seen with seeds, which glare may have hidden till now."""
    sown = {dish.cell: dish.quality for dish in detections.dishes if len(dish.seeds)}
    first = frame.id
    while earlier := next(read_detections(context.store, 1, first - 1, first - 1), None):
        dishes = [dish for dish in earlier.detections.dishes if dish.cell in sown]
        if not any(was_glare(dish.quality, sown[dish.cell]) for dish in dishes):
            break
        first = earlier.frame
    return first


def _fresh_sowings(builder: ResultsBuilder, ended: Experiment) -> list[int]:
    """When each dish of new seeds first showed. Seedlings left to overgrow are not new seeds."""

    def fresh(dish: DishTrack) -> bool:
        firsts = [seed.observations().logits[0] for seed in dish.seed_tracker.seeds]
        return (
            dish.seed_tracker.good_frames >= 2 and len(firsts) > 0 and float(np.median(firsts)) < 0
        )

    dish_tracker = builder.dish_tracker
    added = [dish for dish in dish_tracker.dishes.values() if not ended.holds(dish.first_frame)]
    return [
        dish.first_frame
        for dish in (*added, *dish_tracker.resown_candidates.values())
        if fresh(dish)
    ]
