"""Pictures for setting up. The page asks through the store, and the daemon answers through it."""

from pathlib import Path

from sproutwatch.store.database import Store
from sproutwatch.store.frames import last_frame
from sproutwatch.store.state import Preview


def preview_path(store: Store) -> Path:
    return store.folder / "preview.jpg"


def ask_for_preview(store: Store) -> None:
    with store.transaction():
        Preview.update(store, asked=Preview.read(store).asked + 1)


def newest_picture(store: Store) -> tuple[Path, float] | None:
    """The last preview or the last capture, whichever is later, and when it was taken."""
    answer, frame = Preview.read(store), last_frame(store)
    pictures = [(store.folder / frame.path, frame.stamp.wall_s)] if frame else []
    if not answer.problem and answer.after_frame >= (frame.id if frame else 0):
        pictures.insert(0, (preview_path(store), answer.at_s))
    return next(((path, at_s) for path, at_s in pictures if path.exists()), None)
