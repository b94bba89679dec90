"""The record of pictures taken, and of captures that failed."""

import hashlib
import json
from dataclasses import dataclass, field
from typing import Any

from sproutwatch.errors import SproutwatchError
from sproutwatch.store.database import Store
from sproutwatch.util.times import Stamp


@dataclass(frozen=True, slots=True)
class Frame:
    """`id` is the order of capture, which the clock may not be. `path` may be the store's own.

    `late_s` is how long after its slot it was taken. Frames of one `series` show the same bench.
    """

    id: int
    path: str
    sha256: str
    size_bytes: int
    stamp: Stamp
    late_s: float = 0
    series: str = ""
    camera: dict[str, Any] = field(default_factory=dict)
    pruned: bool = False


def add_frame(store: Store, frame: Frame) -> None:
    head = (frame.id, frame.path, frame.sha256, frame.size_bytes, *frame.stamp)
    tail = (frame.late_s, frame.series, json.dumps(frame.camera), frame.pruned)
    store.insert("frames", [(*head, *tail)])


def list_frames(
    store: Store, first: int = 1, last: int | None = None, limit: int = -1
) -> list[Frame]:
    sql = "SELECT * FROM frames WHERE id >= ? AND id <= coalesce(?, id) ORDER BY id LIMIT ?"
    return [_frame(row) for row in store.rows(sql, first, last, limit)]


def last_frame(store: Store) -> Frame | None:
    rows = store.rows("SELECT * FROM frames ORDER BY id DESC LIMIT 1")
    return _frame(rows[0]) if rows else None


def next_frame_id(store: Store) -> int:
    return store.value("SELECT coalesce(max(id), 0) + 1 FROM frames")


def read_frame(store: Store, frame: Frame) -> bytes:
    """The picture file's bytes, which are as they were when it was recorded."""
    path = store.folder / frame.path
    try:
        content = path.read_bytes()
    except FileNotFoundError:
        raise SproutwatchError(f"{path} {'was pruned' if frame.pruned else 'is missing'}") from None
    if checksum(content) != frame.sha256:
        raise SproutwatchError(f"{path} is damaged: it has changed since it was recorded")
    return content


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def add_gap(store: Store, wall_s: float, cause: str) -> None:
    store.insert("gaps", [(next_frame_id(store) - 1, wall_s, cause)])


def list_gaps(store: Store, first: int, last: int | None) -> list[tuple[int, float, str]]:
    """Failed captures between these frames: the frame before, the time and the cause."""
    sql = "SELECT * FROM gaps WHERE after_frame >= ? AND after_frame < coalesce(?, after_frame + 1)"
    return store.rows(sql, first, last)


def _frame(row: tuple) -> Frame:
    stamp = Stamp(row[4], row[5], row[6], bool(row[7]))
    return Frame(
        row[0], row[1], row[2], row[3], stamp, row[8], row[9], json.loads(row[10]), bool(row[11])
    )
