"""What was chosen at the bench: which corner is A1, the dishes' size, outlines placed by hand.

A choice holds from the next capture on, so a frame is analysed alike whenever that is done. No
experiment spans a change of corner, since its dishes would change their names halfway.
"""

from dataclasses import replace
from typing import Any

from sproutwatch.errors import SproutwatchError
from sproutwatch.experiment import Layout
from sproutwatch.store.database import Store
from sproutwatch.store.experiments import latest_experiment
from sproutwatch.store.frames import next_frame_id


def layout_at(store: Store, frame_id: int, configured: Layout) -> Layout:
    """The configured layout, with the choices that were in force at this frame."""
    chosen: dict[str, Any] = {}
    for first_frame, changes in store.setting("setups", []):
        chosen |= changes if first_frame <= frame_id else {}
    chosen["placed"] = tuple(map(tuple, chosen.get("placed", configured.placed)))
    return replace(configured, **chosen)


def choose_setup(store: Store, configured: Layout, **choices: Any) -> None:
    """The keywords are fields of `Layout`."""
    with store.transaction():
        first_frame, running = next_frame_id(store), latest_experiment(store)
        before = layout_at(store, first_frame, configured)
        changes = {key: value for key, value in choices.items() if value != getattr(before, key)}
        if "a1_corner" in changes and running and running.running:
            raise SproutwatchError(
                "another corner would rename the dishes of the running experiment; stop it first"
            )
        if changes:
            store.set_setting("setups", [*store.setting("setups", []), [first_frame, changes]])


def named_alike_since(store: Store) -> int:
    """The first frame whose dishes are named as they are now."""
    setups = store.setting("setups", [])
    return max((first for first, changes in setups if "a1_corner" in changes), default=1)
