"""Starting and stopping experiments. No frame is ever given up: experiments only point at them."""

import secrets
from dataclasses import replace
from typing import Any

from sproutwatch.errors import SproutwatchError
from sproutwatch.experiment import Experiment
from sproutwatch.store import experiments
from sproutwatch.store.database import Store
from sproutwatch.store.frames import list_frames, next_frame_id
from sproutwatch.store.layouts import named_alike_since
from sproutwatch.util.times import HOUR_S, iso_utc

# Whoever sowed in the morning and presses start that evening means the same experiment.
_ADOPT_WITHIN_S = 12 * HOUR_S
_MAX_DAYS_BEFORE = 60


def new_experiment_id(wall_s: float) -> str:
    """An id that is safe in a topic or a path, and unlike any other rig's."""
    day = iso_utc(wall_s)[:10].replace("-", "") if wall_s > 1e9 else "undated"
    return f"{day}-{secrets.token_hex(3)}"


def check_sown_at(sown_at_s: float | None, first_s: float, last_s: float) -> None:
    """Refuse a sowing time that cannot be meant: a mistyped date would shift every result."""
    if sown_at_s is None:
        return
    if sown_at_s > last_s:
        raise SproutwatchError(f"the sowing time {iso_utc(sown_at_s)} is after {iso_utc(last_s)}")
    if sown_at_s < first_s - _MAX_DAYS_BEFORE * 24 * HOUR_S:
        raise SproutwatchError(
            f"the sowing time {iso_utc(sown_at_s)} is over {_MAX_DAYS_BEFORE} days "
            "before the pictures"
        )


def start_experiment(
    store: Store, now_s: float, interval_s: float, from_capture: int | None = None, **details: Any
) -> Experiment:
    """Start at the next capture, or at an earlier capture of the latest experiment.

    An experiment that the daemon has just opened by itself is taken over rather than replaced, so
    pressing start late loses nothing. `details` are fields of `Experiment`.
    """
    with store.transaction():
        latest, first_frame = experiments.latest_experiment(store), next_frame_id(store)
        if from_capture is not None:
            first_frame = _frame_of_capture(latest, from_capture, first_frame)
            if first_frame < named_alike_since(store):
                raise SproutwatchError(f"A1 was in another corner at capture {from_capture}")
        first_s = next((f.stamp.wall_s for f in list_frames(store, first_frame, limit=1)), now_s)
        check_sown_at(details.get("sown_at_s"), first_s, now_s + 24 * HOUR_S)
        if latest and latest.running and from_capture is None:
            if not _just_opened(store, latest, now_s):
                raise SproutwatchError(
                    f"experiment {latest.id} is running; stop it, or start at one of its captures"
                )
            stated = {key: value for key, value in details.items() if value not in (None, "")}
            experiments.update_experiment(store, latest.id, automatic=False, **stated)
            return replace(latest, **stated)
        if latest and latest.running:
            stop_experiment(store)
        experiment = Experiment(new_experiment_id(now_s), first_frame, interval_s, **details)
        experiments.add_experiment(store, experiment)
        return experiment


def stop_experiment(store: Store) -> Experiment:
    with store.transaction():
        latest = experiments.latest_experiment(store)
        if latest is None or not latest.running:
            raise SproutwatchError("no experiment is running")
        experiments.update_experiment(store, latest.id, last_frame=next_frame_id(store) - 1)
        return experiments.find_experiment(store, latest.id)


def _frame_of_capture(latest: Experiment | None, capture: int, next_frame: int) -> int:
    captures = next_frame - latest.first_frame if latest else 0
    if latest is None or not 1 <= capture <= captures:
        raise SproutwatchError(
            f"there is no capture {capture}: the latest experiment has {captures}"
        )
    return latest.first_frame + capture - 1


def _just_opened(store: Store, experiment: Experiment, now_s: float) -> bool:
    frames = list_frames(store, experiment.first_frame, limit=1)
    return experiment.automatic and now_s - frames[0].stamp.wall_s < _ADOPT_WITHIN_S
