"""Looking at an experiment's pictures again with another model. Earlier runs are kept."""

from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from sproutwatch import __version__
from sproutwatch.analysis.inference import detect_stored_frame, on_all_cores
from sproutwatch.errors import SproutwatchError
from sproutwatch.experiment import Experiment, Layout
from sproutwatch.store.database import Store
from sproutwatch.store.detections import add_detections
from sproutwatch.store.experiments import update_experiment
from sproutwatch.store.frames import Frame, list_frames
from sproutwatch.store.layouts import layout_at
from sproutwatch.vision.frame import FrameDetections
from sproutwatch.vision.model import Model

# A commit syncs the card several times, and an interrupted run loses no more than this.
_FRAMES_A_COMMIT = 20
_IN_EXPERIMENT = "frame >= ? AND frame <= coalesce(?, frame)"


class Run(NamedTuple):
    """`unusable` of its `frames` gave no evidence. It is `complete` if it has all of run 1's."""

    number: int
    models: str
    software: str
    frames: int
    unusable: int
    complete: bool


def list_runs(store: Store, experiment: Experiment) -> list[Run]:
    sql = f"""SELECT run, group_concat(DISTINCT model), group_concat(DISTINCT software), count(*),
        sum(problem != '') FROM looks WHERE {_IN_EXPERIMENT} GROUP BY run ORDER BY run"""
    rows = store.rows(sql, experiment.first_frame, experiment.last_frame)
    return [Run._make((*row, row[3] >= rows[0][3])) for row in rows]


def complete_run(store: Store, experiment: Experiment, number: int) -> Run:
    """An unfinished run is refused: its results would pass for those of a shorter experiment."""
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
    """The run that `model` would make or finish, and the frames that it has yet to look at."""
    unfinished = [
        run.number
        for run in list_runs(store, experiment)
        if not run.complete and (run.models, run.software) == (model.id, __version__)
    ]
    number = max(unfinished, default=store.value("SELECT coalesce(max(run), 1) + 1 FROM looks"))
    sql = "SELECT frame FROM looks WHERE run = 1 EXCEPT SELECT frame FROM looks WHERE run = ?"
    wanted = {frame for (frame,) in store.rows(sql, number)}
    frames = list_frames(store, experiment.first_frame, experiment.last_frame)
    return number, [frame for frame in frames if frame.id in wanted]


def reanalyse(
    store: Store, experiment: Experiment, model: Model, on_frame: Callable[[], None] = lambda: None
) -> Run:
    """The experiment keeps its chosen run. Designs and corrections hold for every run."""
    number, frames = pending_frames(store, experiment, model)
    if not any((store.folder / frame.path).is_file() for frame in frames):
        cause = "its pictures were pruned, moved or deleted" if frames else "it has no picture yet"
        raise SproutwatchError(f"{experiment.id} cannot be analysed again: {cause}")
    layout = _layout(store, frames[-1])

    def detections(frame: Frame) -> tuple[Frame, FrameDetections]:
        seen, _ = detect_stored_frame(store, frame, model, layout_at(store, frame.id, layout))
        on_frame()
        return frame, seen

    recent = on_all_cores(detections, frames)
    while batch := list(islice(recent, _FRAMES_A_COMMIT)):
        with store.transaction():
            for frame, seen in batch:
                add_detections(store, number, frame.id, model.id, layout.size_mm, seen)
    return complete_run(store, experiment, number)


def _layout(store: Store, frame: Frame) -> Layout:
    """With the size that the dishes had then, which the rig's setting may no longer be."""
    layout = Layout(**store.setting("layout", {}))
    size_mm = store.value("SELECT size_mm FROM looks WHERE run = 1 AND frame = ?", frame.id)
    grid = layout.grid and (layout.grid[0], layout.grid[1])  # JSON has made it a list
    return replace(layout, grid=grid, size_mm=size_mm)
