"""What the photos given to a command, and their overlays, are called."""

import re
from collections import Counter
from itertools import count
from pathlib import Path

from sproutwatch.errors import SproutwatchError
from sproutwatch.util.images import list_pictures


def name_photos(given: list[Path], out: Path) -> dict[str, Path]:
    """Each photo once, by its file name, or by its path where two share a name.

    A folder stands for its pictures, less the overlays of an earlier run.
    """
    paths = [path for one in given for path in (_folder(one, out) if one.is_dir() else [one])]
    paths = list({path.resolve(): path for path in paths}.values())
    uses = Counter(path.name for path in paths)
    return {_printable(path.name if uses[path.name] == 1 else str(path)): path for path in paths}


def _folder(folder: Path, out: Path) -> list[Path]:
    overlays = (out / "overlays").resolve()
    if pictures := [path for path in list_pictures(folder) if path.resolve().parent != overlays]:
        return pictures
    raise SproutwatchError(f"{folder} holds no pictures")


def _printable(name: str) -> str:
    """A file's name need not be valid Unicode, and a table must be."""
    return name.encode(errors="backslashreplace").decode()


def overlay_name(name: str, taken: set[str]) -> str:
    """Not the photo's own name, nor another overlay's on a disk that ignores case."""
    stem = re.sub(r"[^\w.-]+", "_", str(Path(name).with_suffix(""))).lstrip("._")[-50:]
    names = (f"{stem}-seeds{f'-{number}' * (number > 1)}.jpg" for number in count(1))
    free = next(one for one in names if one.casefold() not in taken)
    taken.add(free.casefold())
    return free
