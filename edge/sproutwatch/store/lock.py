"""One daemon to a data folder, and one heavy job. The kernel frees a lock when its holder ends."""

import fcntl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from sproutwatch.errors import SproutwatchError

_LOCK_NAME = "daemon.lock"


def hold_daemon_lock(folder: Path) -> IO[str]:
    """The lock lasts until the returned file is closed."""
    folder.mkdir(parents=True, exist_ok=True)
    file = (folder / _LOCK_NAME).open("a")
    for _ in range(5):  # `status` holds the lock for an instant
        if _try_lock(file, fcntl.LOCK_EX):
            return file
        time.sleep(0.1)
    file.close()
    raise SproutwatchError(f"another Sproutwatch daemon is already using {folder}")


def daemon_is_running(folder: Path) -> bool:
    if not (folder / _LOCK_NAME).exists():
        return False
    with (folder / _LOCK_NAME).open() as file:
        return not _try_lock(file, fcntl.LOCK_SH)


def _try_lock(file: IO[str], kind: int) -> bool:
    try:
        fcntl.flock(file, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


@contextmanager
def heavy_work(folder: Path, wait: bool = True) -> Iterator[bool]:
    """Yields whether it is this caller's turn. A rig has memory for a summary or for learning."""
    with (folder / "heavy-work.lock").open("a") as file:
        if wait:
            fcntl.flock(file, fcntl.LOCK_EX)
        yield wait or _try_lock(file, fcntl.LOCK_EX)
