"""Deleting old pictures. What the model saw in them stays."""

from sproutwatch.errors import SproutwatchError
from sproutwatch.experiment import Experiment
from sproutwatch.results.timeline import date_stamps
from sproutwatch.store.database import Store
from sproutwatch.store.detections import last_analysed_frame
from sproutwatch.store.experiments import list_experiments
from sproutwatch.store.frames import Frame, list_frames, mark_pruned
from sproutwatch.store.state import Folder


def prunable_frames(
    store: Store, before_s: float | None = None, experiment: Experiment | None = None
) -> list[Frame]:
    """The pictures taken before a time, or those of one experiment, that may be deleted.

    Never those of a running experiment or not yet analysed, nor an experiment's last, which its
    report shows. A picture is old only if a synchronised clock says so of it or of a later one.
    """
    if Folder.read(store).recording:
        raise SproutwatchError(
            f"{store.folder} points at your own pictures, and never deletes them"
        )
    frames, experiments = (
        list_frames(store, last=last_analysed_frame(store)),
        list_experiments(store),
    )
    if before_s is not None:
        moments = date_stamps([frame.stamp for frame in frames], 1)
        old = [
            index for index, moment in enumerate(moments) if moment.sure and moment.at_s < before_s
        ]
        frames = frames[: max(old, default=-1) + 1]
    spared = [e for e in experiments if e.running or (experiment and e.id != experiment.id)]
    lasts = {e.last_frame for e in experiments}
    return [
        frame
        for frame in frames
        if not (frame.pruned or frame.id in lasts or any(e.holds(frame.id) for e in spared))
        and (experiment is None or experiment.holds(frame.id))
    ]


def prune(store: Store, frames: list[Frame]) -> None:
    """Delete pictures. What the model saw in them stays, and with it every result."""
    for frame in frames:  # files first, since a full disk may have no room for the commit
        (store.folder / frame.path).unlink(missing_ok=True)
    with store.transaction():
        for frame in frames:
            mark_pruned(store, frame)
