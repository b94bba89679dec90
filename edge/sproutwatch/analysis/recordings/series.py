"""Telling from their names which pictures in a folder show the same bench."""

import re
from itertools import pairwise
from os.path import commonpath
from pathlib import Path

_FRAME_WORD = re.compile(r"(img|image|frame)[-_ .]*$", re.IGNORECASE)
_TIME_WORD = re.compile(r"(day|hour|time|(?<![a-z])t)[-_ .]*$", re.IGNORECASE)
_DISH_WORD = re.compile(r"(dish|plate|tray|rep)[-_ .]*$", re.IGNORECASE)


def label_timed(paths: list[Path], rests: list[str], times_s: list[float]) -> list[str]:
    """The series of timed pictures: what is left of their names, less any running number."""
    numbers, bare = split_counter(rests)
    if len(set(zip([path.parent for path in paths], bare, numbers, strict=True))) == len(paths):
        rests = bare
    names = [path.name for path in paths]
    labels = label_series(paths, rests, len(set(names)) < len(names) or _interleave(paths, times_s))
    # Names that are nearly all different, such as random ones, tell nothing about the bench.
    return labels if len(set(labels)) <= len(paths) / 2 else [""] * len(paths)


def split_counter(names: list[str]) -> tuple[list[int | None], list[str]]:
    """Each name's running number, and the rest of it.

    That is the number after a word like `img` or `day`, or else the one that varies most.
    """
    found = [list(re.finditer(r"[0-9]+", name)) for name in names]

    def likeliness(index: int) -> tuple[int, int]:
        matches = [matches[index] for matches in found if len(matches) >= -index]
        before, variety = matches[0].string[: matches[0].start()], len({int(m[0]) for m in matches})
        hint = 2 * bool(_FRAME_WORD.search(before)) + bool(_TIME_WORD.search(before))
        hint -= bool(_DISH_WORD.search(before))
        return hint if variety > 1 else -2, variety

    index = max(range(-1, -max(map(len, found)) - 1, -1), key=likeliness, default=-1)
    counters = [matches[index] if len(matches) >= -index else None for matches in found]
    pairs = zip(names, counters, strict=True)
    rests = [name[: m.start()] + name[m.end() :] if m else name for name, m in pairs]
    return [int(match[0]) if match else None for match in counters], rests


def label_series(paths: list[Path], rests: list[str], by_folder: bool) -> list[str]:
    """A name for each picture's series, or none if there is one series.

    Folders count only where pictures in different ones would otherwise be mistaken for each other.
    """
    labels = [_TIME_WORD.sub("", _FRAME_WORD.sub("", rest)).strip("-_ .") for rest in rests]
    spellings = {label.casefold(): label for label in reversed(labels)}
    labels = [spellings[label.casefold()] for label in labels]
    if by_folder:
        root = Path(commonpath([path.parent for path in paths]))
        keep = len(set(labels)) > 1
        pairs = zip(paths, labels, strict=True)
        labels = [
            (p.parent.relative_to(root) / (label if keep else "")).as_posix() for p, label in pairs
        ]
    return labels if len(set(labels)) > 1 else [""] * len(paths)


def _interleave(paths: list[Path], times_s: list[float]) -> bool:
    """Whether times in one folder fall between another's, as with a folder for each dish."""
    folders = [folder for _, folder in sorted(zip(times_s, (p.parent for p in paths), strict=True))]
    return sum(a != b for a, b in pairwise(folders)) >= len(set(folders)) > 1
