"""The record of pictures taken, and of captures that failed."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from sqlite3 import Row
from typing import Any

from pydantic import TypeAdapter

from sproutwatch.errors import SproutwatchError
from sproutwatch.experiment import Layout
from sproutwatch.store.database import Store
from sproutwatch.util.times import Stamp

LAYOUT = TypeAdapter(Layout)
# A day's worth at the usual interval.
_RECENT_FRAMES = 48


@dataclass(frozen=True, slots=True)
class Frame:
    """One picture. `id` is the order of capture, which the clock may not be.

    `path` is relative to the data folder, unless the picture lies elsewhere.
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
    layout: Layout = Layout()  # noqa: RUF009 (it is frozen)


def add_frame(store: Store, frame: Frame) -> None:
    row = asdict(frame) | frame.stamp._asdict()
    del row["stamp"]
    store.insert("frames", row)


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


def mark_pruned(store: Store, frame: Frame) -> None:
    store.execute("UPDATE frames SET pruned = 1 WHERE id = ?", frame.id)


def mark_kept(store: Store, frame: Frame, path: str) -> None:
    """Record that the picture is at `path`, as it is in a backup."""
    store.execute("UPDATE frames SET pruned = 0, path = ? WHERE id = ?", path, frame.id)


def usual_frame_bytes(store: Store) -> float | None:
    sql = "SELECT avg(size_bytes) FROM (SELECT size_bytes FROM frames ORDER BY id DESC LIMIT ?)"
    return store.value(sql, _RECENT_FRAMES)


def add_gap(store: Store, wall_s: float, cause: str) -> None:
    row = {"after_frame": next_frame_id(store) - 1, "wall_s": wall_s, "cause": cause}
    store.insert("gaps", row)


def list_gaps(store: Store, first: int, last: int | None) -> list[tuple[float, str]]:
    """The time and the cause of each capture that failed between these frames."""
    sql = "SELECT * FROM gaps WHERE after_frame >= ? AND after_frame < coalesce(?, after_frame + 1)"
    return [(row["wall_s"], row["cause"]) for row in store.rows(sql, first, last)]


def _frame(row: Row) -> Frame:
    return Frame(
        **{name: row[name] for name in ("id", "path", "sha256", "size_bytes", "late_s", "series")},
        stamp=Stamp(row["wall_s"], row["monotonic_s"], row["boot_id"], bool(row["synced"])),
        camera=json.loads(row["camera"]),
        pruned=bool(row["pruned"]),
        layout=LAYOUT.validate_json(row["layout"]),
    )
