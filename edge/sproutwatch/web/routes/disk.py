"""Freeing disk space by deleting old pictures. Their results stay."""

import time
from dataclasses import asdict
from typing import Any

from flask import Blueprint

from sproutwatch.rig.disk import measure_disk
from sproutwatch.rig.prune import prunable_frames, prune
from sproutwatch.store.experiments import list_experiments
from sproutwatch.store.frames import Frame
from sproutwatch.util.times import HOUR_S
from sproutwatch.web.site import Form, experiment_of, read_form, rig_config, site

routes = Blueprint("disk", __name__, url_prefix="/api/disk")


class PruneForm(Form):
    """Whose pictures to delete. Null means those taken between experiments."""

    experiment: str | None


@routes.get("")
def disk() -> dict[str, Any]:
    store = site().store
    measured, listed = measure_disk(store.folder, store, rig_config()), list_experiments(store)
    prunable = prunable_frames(store)
    groups: dict[str | None, list[Frame]] = {None: _idle_frames()}
    for experiment in listed:
        # A frame that two experiments share is deleted with neither.
        own = [frame for frame in prunable if experiment.holds(frame.id)]
        groups[experiment.id] = [f for f in own if sum(e.holds(f.id) for e in listed) == 1]
    deletable = [
        {
            "experiment": key,
            "pictures": len(frames),
            "size_bytes": sum(f.size_bytes for f in frames),
        }
        for key, frames in groups.items()
        if frames
    ]
    return asdict(measured) | {"deletable": deletable}


def _idle_frames() -> list[Frame]:
    """The frames between experiments, but for the last day's, at which one may yet be started."""
    listed = list_experiments(site().store)
    old = prunable_frames(site().store, before_s=time.time() - 24 * HOUR_S)
    return [frame for frame in old if not any(e.holds(frame.id) for e in listed)]


@routes.post("/prune")
def delete_pictures() -> dict[str, Any]:
    rig_config()
    key, store = read_form(PruneForm).experiment, site().store
    frames = prunable_frames(store, experiment=experiment_of(key)) if key else _idle_frames()
    prune(store, frames)
    return {"pictures": len(frames)}
