"""Copying a data folder while it is in use."""

import shutil
from contextlib import closing
from pathlib import Path

from sproutwatch.errors import SproutwatchError
from sproutwatch.rig.ingest import FRAMES_FOLDER
from sproutwatch.store.database import DATABASE_NAME, Store
from sproutwatch.store.edits import list_edits
from sproutwatch.store.frames import Frame, checksum, list_frames, mark_kept, read_frame
from sproutwatch.store.state import Folder
from sproutwatch.util.files import atomic_path, write_atomically


def back_up(store: Store, target: Path) -> tuple[int, list[str]]:
    """Copy a store into a data folder of its own. Returns the pictures copied, and problems.

    The database goes in last, so an interrupted backup leaves the earlier one whole.
    """
    if target.resolve().is_relative_to(store.folder.resolve()):
        raise SproutwatchError(f"{target} is inside the data folder; choose another disk")
    _check_replaceable(target, store)
    with atomic_path(target / DATABASE_NAME) as partial:
        store.copy_to(partial)
        with closing(Store(target, name=partial.name)) as copy, copy.transaction():
            copied, problems = _copy_pictures(store, copy)
            Folder.update(copy, backed_up_edits=_digest(copy))
        unfinished = shutil.ignore_patterns(".partial-*")
        for name in ("summaries", "models"):
            if (source := store.folder / name).is_dir():
                shutil.copytree(source, target / name, ignore=unfinished, dirs_exist_ok=True)
        _check_replaceable(target, store)  # someone may have been reviewing it meanwhile
    return copied, problems


def _copy_pictures(store: Store, copy: Store) -> tuple[int, list[str]]:
    """Copy the pictures that are new. The copy keeps those that the store has since pruned."""
    copied, problems = 0, []
    for frame in list_frames(copy):
        path = _path_in_backup(frame)
        if not frame.pruned and not (copy.folder / path).exists():
            try:
                write_atomically(copy.folder / path, read_frame(store, frame))
                copied += 1
            except SproutwatchError as error:
                problems.append(str(error))
        if (copy.folder / path).exists():
            mark_kept(copy, frame, path)
    return copied, problems


def _path_in_backup(frame: Frame) -> str:
    """A picture's path in a backup. A recording's lie elsewhere, and may share their names."""
    path = Path(frame.path)
    return f"{FRAMES_FOLDER}/{frame.sha256[:8]}_{path.name}" if path.is_absolute() else frame.path


def _digest(store: Store) -> str:
    return checksum(repr(sorted(list_edits(store, with_details=True))).encode())


def _check_replaceable(target: Path, store: Store) -> None:
    if not (target / DATABASE_NAME).exists():
        return
    with closing(Store(target)) as copy:
        pictures = {frame.sha256 for frame in list_frames(store)}
        if any(frame.sha256 not in pictures for frame in list_frames(copy)):
            raise SproutwatchError(f"{target} holds other data, or newer; choose another folder")
        if _digest(copy) == Folder.read(copy).backed_up_edits:
            return
        only_there = list_edits(copy, with_details=True) - list_edits(store, with_details=True)
    if kinds := sorted({kind for kind, _ in only_there}):
        raise SproutwatchError(
            f"{target} holds {', '.join(kinds)} that {store.folder} lacks, and a backup would "
            "erase that work; choose another folder"
        )
