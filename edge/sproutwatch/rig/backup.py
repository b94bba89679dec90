"""Copying a data folder while it is in use."""

import shutil
from pathlib import Path

from sproutwatch.errors import SproutwatchError
from sproutwatch.store.database import DATABASE_NAME, Store
from sproutwatch.store.frames import list_frames, read_frame
from sproutwatch.util.files import atomic_path, write_atomically


def back_up(store: Store, target: Path) -> tuple[int, list[str]]:
    """Copy a live rig into a data folder of its own. Returns the pictures copied, and problems.

    The database goes in last, so an interrupted backup leaves the earlier one whole.
    """
    if target.resolve().is_relative_to(store.folder.resolve()):
        raise SproutwatchError(f"{target} is inside the data folder; choose another disk")
    if (target / DATABASE_NAME).exists() and not _is_earlier_copy(Store(target), store):
        raise SproutwatchError(f"{target} holds other data, or newer; choose another folder")
    copied, problems = 0, []
    with atomic_path(target / DATABASE_NAME) as partial:
        store.copy_to(partial)
        for frame in list_frames(store):
            if not frame.pruned and not (target / frame.path).exists():
                try:
                    write_atomically(target / frame.path, read_frame(store, frame))
                    copied += 1
                except SproutwatchError as error:
                    problems.append(str(error))
        for name in ("summaries", "models"):
            if (store.folder / name).is_dir():
                unfinished = shutil.ignore_patterns(".partial-*")
                shutil.copytree(
                    store.folder / name, target / name, ignore=unfinished, dirs_exist_ok=True
                )
    return copied, problems


def _is_earlier_copy(copy: Store, store: Store) -> bool:
    sql = "SELECT id, sha256 FROM frames"
    return set(copy.rows(sql)) <= set(store.rows(sql))
