"""Saving a frame so that no crash can lose it or count it twice.

The picture is written under a temporary name, a note of its stamp is made durable beside it, the
picture is synced and renamed, and only then is its row committed and the note removed. A picture
with no row is adopted before the next is taken.
"""

import json
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from sproutwatch.experiment import Layout
from sproutwatch.store.database import Store
from sproutwatch.store.frames import Frame, add_frame, checksum, list_frames, next_frame_id
from sproutwatch.store.layouts import next_layout
from sproutwatch.util.files import atomic_path, write_atomically
from sproutwatch.util.times import Stamp, iso_utc

FRAMES_FOLDER = "frames"
_FRAME_NAME = re.compile(r"(\d{6,})_\w+\.jpg")


def save_frame(
    store: Store,
    stamp: Stamp,
    late_s: float,
    configured: Layout,
    take: Callable[[Path], dict[str, Any]],
) -> Frame:
    """Save and record a picture. `take` writes it to a path, and returns the camera's metadata."""
    frame_id, when = next_frame_id(store), re.sub(r"[-:]", "", iso_utc(stamp.wall_s))
    path = store.folder / FRAMES_FOLDER / f"{frame_id:06d}_{when}.jpg"
    with atomic_path(path) as partial:
        note = {"stamp": stamp, "late_s": late_s, "camera": take(partial)}
        write_atomically(path.with_suffix(".json"), json.dumps(note).encode())
    return _record(store, path, configured)


def adopt_orphans(store: Store, configured: Layout) -> list[Frame]:
    """Record the pictures that a crash left without a row, and clear away unfinished ones."""
    folder, adopted = store.folder / FRAMES_FOLDER, []
    known = {frame.path for frame in list_frames(store)}
    pictures = {
        path: int(m[1]) for path in folder.glob("*.jpg") if (m := _FRAME_NAME.fullmatch(path.name))
    }
    for path in sorted(pictures, key=lambda path: (pictures[path], path)):
        if f"{FRAMES_FOLDER}/{path.name}" not in known:
            adopted.append(_record(store, path, configured))
    for leftover in (*folder.glob(".partial-*"), *folder.glob("[0-9]*Z.json")):
        leftover.unlink()
    return adopted


def _record(store: Store, path: Path, configured: Layout) -> Frame:
    content, note_path = path.read_bytes(), path.with_suffix(".json")
    # Without a note, as after restoring an older database, the file's own time is all there is.
    modified_s = path.stat().st_mtime
    stamp = Stamp(modified_s, modified_s, "adopted", synced=False)
    frame = Frame(
        id=next_frame_id(store),
        path=f"{FRAMES_FOLDER}/{path.name}",
        sha256=checksum(content),
        size_bytes=len(content),
        stamp=stamp,
        layout=next_layout(store, configured),
    )
    if note_path.exists():
        note = json.loads(note_path.read_bytes())
        frame = replace(
            frame, stamp=Stamp(*note["stamp"]), late_s=note["late_s"], camera=note["camera"]
        )
    add_frame(store, frame)
    note_path.unlink(missing_ok=True)
    return frame
