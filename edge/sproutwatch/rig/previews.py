"""Pictures for setting up. The page asks through the store, and the daemon answers through it."""

from pathlib import Path
from typing import NamedTuple

from sproutwatch.store.database import Store
from sproutwatch.store.frames import last_frame


class Answer(NamedTuple):
    """The daemon's answer to the request of this `number`."""

    number: int = 0
    at_s: float = 0
    after_frame: int = 0
    problem: str = ""


def preview_path(store: Store) -> Path:
    return store.folder / "preview.jpg"


def ask_for_preview(store: Store) -> None:
    with store.transaction():
        store.set_setting("preview_asked", store.setting("preview_asked", 0) + 1)


def open_request(store: Store) -> int | None:
    asked = store.setting("preview_asked", 0)
    return asked if asked > last_answer(store).number else None


def last_answer(store: Store) -> Answer:
    return Answer(*store.setting("preview", ()))


def record_answer(store: Store, answer: Answer) -> None:
    store.set_setting("preview", answer)


def newest_picture(store: Store) -> tuple[Path, float] | None:
    """The last preview or the last capture, whichever is later, and when it was taken."""
    answer, frame = last_answer(store), last_frame(store)
    pictures = [(store.folder / frame.path, frame.stamp.wall_s)] if frame else []
    if not answer.problem and answer.after_frame >= (frame.id if frame else 0):
        pictures.insert(0, (preview_path(store), answer.at_s))
    return next(((path, at_s) for path, at_s in pictures if path.exists()), None)
