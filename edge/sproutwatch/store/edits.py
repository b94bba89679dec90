"""What people have put into a store, which no analysis can make again, and how it is kept safe."""

from sproutwatch.store.database import Store
from sproutwatch.store.frames import Frame, add_frame, list_frames

# A row for each thing done. Rows only ever change when someone edits them.
_EDITS = {
    "a design": "SELECT * FROM designs",
    "corrections": "SELECT id, experiment, x, y, kind, onset_frame FROM corrections",
    "undone corrections": "SELECT id FROM corrections WHERE undone",
    "an audit": "SELECT experiment, x, y FROM audit_seeds",
    "audit answers": "SELECT id, answer, onset_frame FROM audit_seeds WHERE answer IS NOT NULL",
    "lessons": "SELECT position, species, experiment, undone FROM lessons",
    "other analysis runs": "SELECT DISTINCT run, model FROM frame_detections WHERE run > 1",
}
_DETAILS = "SELECT id, name, sown_at_s, radicle_mm, by_length, run FROM experiments"
_FRAME_COLUMNS = {
    "corrections": ("frame", "onset_frame", "seen_through_frame"),
    "audit_seeds": ("frame", "onset_frame", "seen_through_frame"),
    "frame_detections": ("frame",),
    "dish_detections": ("frame",),
}


def list_edits(store: Store, with_details: bool = False) -> set[tuple[str, str]]:
    """Each edit as its kind, in words, and its content. Details are an experiment's own fields."""
    queries = (_EDITS | {"experiment details": _DETAILS}) if with_details else _EDITS
    return {(kind, repr(tuple(row))) for kind, sql in queries.items() for row in store.rows(sql)}


def replace_frames(store: Store, frames: list[Frame]) -> None:
    """Put `frames` in place of the stored ones, and clear run 1 for their analysis.

    Whatever names a picture follows it to its new number. If any picture is no longer among the
    frames, they are another experiment, and the old one is dropped.
    """
    by_path, earlier = {frame.path: frame for frame in frames}, list_frames(store)
    kept = {old.id: by_path[old.path] for old in earlier if old.path in by_path}
    with store.transaction():
        for table in ("frame_detections", "dish_detections"):
            store.execute(f"DELETE FROM {table} WHERE run = 1")
            for old in earlier:
                if old.id not in kept or kept[old.id].sha256 != old.sha256:
                    store.execute(f"DELETE FROM {table} WHERE frame = ?", old.id)
        _renumber(store, {old_id: frame.id for old_id, frame in kept.items()})
        if len(kept) < len(earlier):
            store.execute("DELETE FROM experiments")
        store.execute("DELETE FROM frames")
        store.execute("DELETE FROM sizes")
        store.execute("DELETE FROM lesson_shifts")
        for frame in frames:
            add_frame(store, frame)


def _renumber(store: Store, new_ids: dict[int, int]) -> None:
    """Renumber frames by way of negative numbers, so that no new number meets an old one."""
    moved = [(new, old) for old, new in new_ids.items() if new != old]
    for table, columns in _FRAME_COLUMNS.items():
        for column in columns:
            for new, old in moved:
                store.execute(f"UPDATE {table} SET {column} = ? WHERE {column} = ?", -new, old)
            store.execute(f"UPDATE {table} SET {column} = -{column} WHERE {column} < 0")
