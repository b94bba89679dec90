"""Reading a design from a sheet, and dish names and sowing times as people type them."""

import difflib
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import tzinfo
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from sproutwatch.design import COLUMNS, FACTORS, NUMBERS, DishDesign
from sproutwatch.errors import SproutwatchError
from sproutwatch.util.images import PICTURE_SUFFIXES
from sproutwatch.util.tables import Row, Table, header_key, read_table, without_total
from sproutwatch.util.times import parse_duration_s, parse_instant_s

# The headers that a sheet may give each column.
_HEADERS = {
    "dish": ("dish", "dish id", "dish name", "plate", "cell", "position"),
    **{name: (name, *column.headers) for name, column in COLUMNS.items()},
    "sown_at": ("sown at", "sowing time", "sowing date", "sowing"),
}
# A photo of one dish lends the dish its name.
_PHOTO_HEADERS = ("image", "photo", "picture", "file", "file name")
_NAMES = [name for names in (*_HEADERS.values(), _PHOTO_HEADERS) for name in names]
_PICTURE_SUFFIX = re.compile(f"({'|'.join(map(re.escape, PICTURE_SUFFIXES))})(?=/|$)")
_INVISIBLE = re.compile(r"[\x00-\x1f\u200b\ufeff]")
_NO_VALUE = ("", "na", "n/a", "-", "–")
_NOT_EXCLUDED = (*_NO_VALUE, "no", "n", "false", "0")
# The fields of a dish's design that were stated. Those not stated stay as they are.
Patch = Mapping[str, Any]


class Sowing(NamedTuple):
    """An instant, or with `relative` the seconds from the first picture."""

    seconds: float
    relative: bool


@dataclass(frozen=True)
class Design:
    """Changes to the designs of some dishes. A patch may state `sown_at`, as a `Sowing`."""

    dishes: Mapping[str, Patch]
    warnings: list[str] = field(default_factory=list)


def parse_sowing(text: str, zone: tzinfo) -> Sowing | None:
    """A date and time, or how long before the first picture. Empty text states none."""
    text = text.strip().lower()
    if text in _NO_VALUE:
        return None
    if text.rstrip("smhd ") == "0":
        return Sowing(0, relative=True)
    if text[-1].isalpha() and ":" not in text:
        return Sowing(-parse_duration_s(text), relative=True)
    return Sowing(parse_instant_s(text, zone), relative=False)


def read_design(path: Path, zone: tzinfo, sheet: str | None = None) -> Design:
    table, warnings = without_total(read_table(path, _NAMES, sheet))
    found = {key: table.column(*names) for key, names in _HEADERS.items()}
    if found["dish"] is None:
        found["dish"] = table.column(*_PHOTO_HEADERS)
    columns = {key: index for key, index in found.items() if index is not None}
    warnings += [
        _ignored(table, index) for index in range(len(table.header)) if index not in found.values()
    ]
    dish_at = columns.pop("dish", None)
    if dish_at is None or not columns or not table.rows:
        raise SproutwatchError(
            f"{path} needs a row for each dish, a column `dish`, and any of "
            + ", ".join(list(_HEADERS)[1:])
        )
    dishes, keys = {}, set()
    for row in table.rows:
        name = row.cells[dish_at]
        if not name or dish_key(name) in keys:
            raise table.error(row, f"dish {name} is listed twice" if name else "no dish is named")
        keys.add(dish_key(name))
        dishes[name] = {key: _value(table, row, key, index, zone) for key, index in columns.items()}
    return Design(dishes, warnings + _doubts(dishes))


def _ignored(table: Table, column: int) -> str:
    """The warning for an unknown column. A misspelt one is refused: it would be missed."""
    name = table.header[column]
    known = {header_key(alias): key for key, names in _HEADERS.items() for alias in names}
    for near in difflib.get_close_matches(header_key(name), known, 1, 0.8):
        if table.column(*_HEADERS[known[near]]) is None:
            raise SproutwatchError(f"{table.path}: is column {name!r} meant to be {known[near]!r}?")
    return f"{table.path}: column {name or column + 1!r} is not part of a design, and is ignored"


def _value(table: Table, row: Row, key: str, column: int, zone: tzinfo) -> Any:
    # What cannot be seen must not make two treatments of one.
    text = " ".join(_INVISIBLE.sub(" ", row.cells[column]).split())
    if key in NUMBERS:
        number = None if text.lower() in _NO_VALUE else table.number(row, column)
        try:
            return getattr(DishDesign.model_validate({key: number}), key)
        except ValidationError:
            title = COLUMNS[key].title.lower()
            raise table.error(row, f"{text} is not a possible number for {title}") from None
    if key == "sown_at":
        try:
            return parse_sowing(text, zone)
        except SproutwatchError as error:
            raise table.error(row, str(error)) from None
    return "" if key == "excluded" and text.lower() in _NOT_EXCLUDED else text


def _doubts(dishes: Mapping[str, Patch]) -> list[str]:
    """Slips that would split a treatment's replicates. Merged cells leave blanks, for one."""
    doubts = []
    for key in FACTORS:
        levels = {name: stated[key] for name, stated in dishes.items() if key in stated}
        blank = [name for name, level in levels.items() if not level]
        if blank and len(blank) < len(levels):
            doubts.append(f"no {key} is given for {', '.join(blank)}")
        spellings: dict[str, str] = {}
        for level in dict.fromkeys(levels.values()):
            if (first := spellings.setdefault(level.casefold().replace(" ", ""), level)) != level:
                doubts.append(f"{key} {first!r} and {level!r} are taken to be different")
    return doubts


def dish_key(name: str) -> str:
    """The key that makes `a01` and `A1` one cell, and `plate.JPG` and `plate` one photo."""
    name = _PICTURE_SUFFIX.sub("", name.strip().casefold())
    cell = re.fullmatch(r"([a-l])[ -]?0?([1-9]\d?)", name)
    return cell[1].upper() + cell[2] if cell else name


def dish_name(typed: str, known: Collection[str]) -> str:
    """The dish that is meant. One that is not known keeps its name, and so shows as missing."""
    if typed in known:
        return typed
    spelt = dish_key(typed) if dish_key(typed)[:1].isupper() else typed
    return next((name for name in known if dish_key(name) == dish_key(typed)), spelt)
