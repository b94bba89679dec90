"""Analysing an experiment's pictures again with another model. Earlier runs are kept."""

from collections.abc import Callable
from dataclasses import replace
from itertools import islice

from sproutwatch import __version__
from sproutwatch.analysis.inference import detect_stored_frame, on_all_cores
from sproutwatch.errors import SproutwatchError
from sproutwatch.experiment import Experiment
from sproutwatch.store.database import Store
from sproutwatch.store.detections import (
    Run,
    StoredDetections,
    add_detections,
    analysed_frames,
    list_runs,
    next_run,
)
from sproutwatch.store.experiments import update_experiment
from sproutwatch.store.frames import Frame, list_frames
from sproutwatch.vision.model import Model

# A commit syncs the card several times, and an interrupted run loses no more than this.
_FRAMES_A_COMMIT = 20


def complete_run(store: Store, experiment: Experiment, number: int) -> Run:
    """The run of this number. An unfinished one would pass for a shorter experiment."""
    runs = {run.number: run for run in list_runs(store, experiment)}
    if number not in runs:
        raise SproutwatchError(f"{experiment.id} has no run {number}; see `experiment runs`")
    if not runs[number].complete and not experiment.running:
        raise SproutwatchError(
            f"run {number} lacks some of the pictures; `reanalyse` with its model finishes it"
        )
    return runs[number]


def check_can_switch(experiment: Experiment) -> None:
    if experiment.running:
        raise SproutwatchError(
            f"experiment {experiment.id} is running, and its new pictures go to run 1; "
            "stop it before choosing another run"
        )


def choose_run(store: Store, experiment: Experiment, number: int) -> None:
    check_can_switch(experiment)
    update_experiment(store, experiment.id, run=complete_run(store, experiment, number).number)


def pending_frames(store: Store, experiment: Experiment, model: Model) -> tuple[int, list[Frame]]:
    """The run that `model` would make or finish, and the frames that it has yet to analyse."""
    unfinished = [
        run.number
        for run in list_runs(store, experiment)
        if not run.complete and (run.models, run.software) == (model.id, __version__)
    ]
    number = max(unfinished, default=next_run(store))
    wanted = analysed_frames(store, 1) - analysed_frames(store, number)
    frames = list_frames(store, experiment.first_frame, experiment.last_frame)
    return number, [frame for frame in frames if frame.id in wanted]


def reanalyse(
    store: Store,
    experiment: Experiment,
    model: Model,
    on_frame: Callable[[], None] = lambda: None,
    grid: tuple[int, int] | None = None,
) -> Run:
    """Make a new run, each frame with the layout that it was taken with, unless `grid` mends that.

    The experiment keeps its chosen run. Designs and corrections hold for every run.
    """
    number, frames = pending_frames(store, experiment, model)
    if not any((store.folder / frame.path).is_file() for frame in frames):
        cause = "its pictures were pruned, moved or deleted" if frames else "it has no picture yet"
        raise SproutwatchError(f"{experiment.id} cannot be analysed again: {cause}")

    def analyse(frame: Frame) -> StoredDetections:
        layout = replace(frame.layout, grid=grid or frame.layout.grid)
        detections, _ = detect_stored_frame(store, frame, model, layout)
        on_frame()
        return StoredDetections(frame.id, detections, model.id, model.card)

    analysed = on_all_cores(analyse, frames)
    while batch := list(islice(analysed, _FRAMES_A_COMMIT)):
        with store.transaction():
            for stored in batch:
                add_detections(store, number, stored)
    return complete_run(store, experiment, number)
