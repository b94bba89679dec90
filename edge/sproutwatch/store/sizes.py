"""The sizes of the seeds in a dish, measured once, in its first good frame."""

import json
from typing import NamedTuple

from sproutwatch.store.database import Store


class SeedSize(NamedTuple):
    """A seed's place and size, in the frame's pixels. Length and width are along its own axes."""

    x: float
    y: float
    length_px: float
    width_px: float


def add_sizes(store: Store, frame: int, cell: str, sizes: list[SeedSize]) -> None:
    store.insert("sizes", {"frame": frame, "cell": cell, "seeds": sizes}, replace=True)


def read_sizes(store: Store, frame: int, cell: str | None) -> list[SeedSize] | None:
    """None if the dish has not been measured in this frame."""
    text = store.value("SELECT seeds FROM sizes WHERE frame = ? AND cell = ?", frame, cell)
    return None if text is None else [SeedSize(*row) for row in json.loads(text)]


def count_sized_dishes(store: Store) -> int:
    return store.value("SELECT count(*) FROM sizes")
