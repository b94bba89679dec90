"""What was chosen at the bench: which corner is A1, the dishes' size, rims placed by hand.

A choice holds from the next capture on, and each frame keeps the layout that it was taken with. No
experiment spans a change of corner, since its dishes would change their names halfway.
"""

from typing import Any

from sproutwatch.errors import SproutwatchError
from sproutwatch.experiment import Layout
from sproutwatch.store.database import Store
from sproutwatch.store.experiments import latest_experiment
from sproutwatch.store.frames import LAYOUT
from sproutwatch.store.state import Setup


def next_layout(store: Store, configured: Layout) -> Layout:
    """The layout of the next capture: the configured one, with the choices made on the page."""
    return LAYOUT.validate_python(vars(configured) | Setup.read(store).choices)


def choose_setup(store: Store, configured: Layout, **choices: Any) -> None:
    """Change the layout from the next capture on. The keywords are fields of `Layout`."""
    with store.transaction():
        before, latest = next_layout(store, configured), latest_experiment(store)
        changes = {key: value for key, value in choices.items() if value != getattr(before, key)}
        if "a1_corner" in changes and latest and latest.running:
            raise SproutwatchError(
                "another corner would rename the dishes of the running experiment; stop it first"
            )
        Setup.update(store, choices=Setup.read(store).choices | changes)


def named_alike_since(store: Store) -> int:
    """The first frame whose dishes are named as they are now."""
    sql = """SELECT coalesce(max(id), 0) + 1 FROM frames
        WHERE json_extract(layout, '$.a1_corner') != ?"""
    return store.value(sql, next_layout(store, Layout()).a1_corner)
