"""Wide and long tables of counts, brought to one matrix with a row per dish."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sproutwatch.counts.times import column_unit, in_one_unit, is_time_column, mentions_time
from sproutwatch.errors import SproutwatchError
from sproutwatch.util.tables import Row, Table, header_key
from sproutwatch.util.times import Time, parse_time

SEEDS_NAMES = ("seeds", "total seeds", "seeds sown", "sown")
NOT_COUNTED = -1.0
MAX_DISHES = 100_000
MAX_COUNTS = 5_000_000
_COUNT_NAMES = ("count", "counts", "germinated", "newly germinated", "cumulative")
_MAX_SEEDS = 10**9


@dataclass(frozen=True)
class RawCounts:
    """The numbers as written: NaN for a blank, `NOT_COUNTED` for `NA`, and not yet checked."""

    label_names: list[str]
    labels: list[list[str]]
    seeds: np.ndarray
    times: np.ndarray  # rising, in `unit`
    unit: str | None
    time_names: list[str]
    values: np.ndarray
    row_numbers: np.ndarray  # of each value, for messages
    says_cumulative: bool = False


def read_raw_counts(table: Table, bare_unit: str | None) -> RawCounts:
    if not table.rows:
        raise SproutwatchError(f"{table.path} has a header but no rows of counts")
    seeds_at = next(index for index in map(table.column, SEEDS_NAMES) if index is not None)
    time_at = [index for index, name in enumerate(table.header) if is_time_column(name)]
    count_at = table.column(*_COUNT_NAMES) if time_at else None
    if count_at is None or sum(parse_time(name) is not None for name in table.header) > 1:
        return _wide(table, seeds_at, bare_unit)
    if len(time_at) > 1:
        names = " and ".join(repr(table.header[index]) for index in time_at)
        raise SproutwatchError(f"{table.path}: columns {names} both look like the time; keep one")
    return _long(table, seeds_at, time_at[0], count_at, bare_unit)


def _wide(table: Table, seeds_at: int, bare_unit: str | None) -> RawCounts:
    parsed = {index: time for index, name in enumerate(table.header) if (time := parse_time(name))}
    label_at = [
        index for index in range(len(table.header)) if index not in parsed and index != seeds_at
    ]
    _check_headers(table, list(parsed), label_at)
    _check_size(table, len(table.rows), len(parsed))
    times, unit = in_one_unit(list(parsed.values()), bare_unit)
    time_at = np.array(list(parsed))[np.argsort(times, kind="stable")].tolist()
    times, names = np.sort(times), [table.header[index] for index in time_at]
    if (repeated := np.diff(times) == 0).any():
        first, second = names[repeated.argmax() :][:2]
        raise SproutwatchError(f"{table.path}: {first!r} and {second!r} are one time")
    values = _whole_numbers(table, time_at)
    return RawCounts(
        label_names=[table.header[index] for index in label_at],
        labels=[[row.cells[index] for index in label_at] for row in table.rows],
        seeds=_seeds(table, seeds_at, needed=(values != NOT_COUNTED).any(axis=1)),
        times=times,
        unit=unit,
        time_names=names,
        values=values,
        row_numbers=np.broadcast_to([[row.number] for row in table.rows], values.shape),
    )


def _check_headers(table: Table, time_at: list[int], label_at: list[int]) -> None:
    """A time that is taken for a label would silently drop its seeds from every index."""
    if not time_at:
        raise SproutwatchError(
            f"{table.path} has no columns headed by a time (1, Day01, 12h), "
            "nor the columns 'time' and 'count' of a long table"
        )
    for index in label_at:
        name = table.header[index]
        if _may_be_a_time(name, index, time_at[0]):
            raise SproutwatchError(
                f"{table.path}: column {index + 1} is headed {name!r}; "
                "write a time like Day3 or 12h, or give a label a name without digits"
            )
    for index in time_at:
        if re.search(r"(?<![\d.,])[1-9]\d{0,2},\d{3}(?!\d)", table.header[index]):
            raise SproutwatchError(
                f"{table.path}: the time {table.header[index]!r} may be a decimal or thousands; "
                "write it with a decimal point and no thousands separator"
            )


def _may_be_a_time(name: str, index: int, first_time_at: int) -> bool:
    if index == 0 and not name:
        return False  # R and pandas write their row names under no header
    nameless = name.lower() in ("n/a", "nan", "inf") or not any(map(str.isalpha, name))
    numbered = any(map(str.isdigit, name))
    return (
        mentions_time(name)
        or (nameless and index >= first_time_at - 1)
        or (numbered and index > first_time_at)
    )


def _long(
    table: Table, seeds_at: int, time_at: int, count_at: int, bare_unit: str | None
) -> RawCounts:
    label_at = [
        index for index in range(len(table.header)) if index not in (seeds_at, time_at, count_at)
    ]
    keys = [tuple(row.cells[index] for index in label_at) for row in table.rows]
    dish_of = {key: dish for dish, key in enumerate(dict.fromkeys(keys))}
    dishes = np.array([dish_of[key] for key in keys])
    row_times, unit = _row_times(table, time_at, bare_unit)
    times, visits = np.unique(row_times, return_inverse=True)
    _check_size(table, len(dish_of), len(times))
    first, seeds = np.unique(dishes, return_index=True)[1], _seeds(table, seeds_at)
    _check_series(table, dishes * len(times) + visits, seeds != seeds[first][dishes])
    numbers = np.array([row.number for row in table.rows])
    values = np.full((len(dish_of), len(times)), np.nan)
    row_numbers = np.repeat(numbers[first, None], len(times), axis=1)
    values[dishes, visits] = _whole_numbers(table, [count_at])[:, 0]
    row_numbers[dishes, visits] = numbers
    return RawCounts(
        label_names=[table.header[index] for index in label_at],
        labels=[list(key) for key in dish_of],
        seeds=seeds[first],
        times=times,
        unit=unit,
        time_names=[f"{time:g}{unit or ''}" for time in times],
        values=values,
        row_numbers=row_numbers,
        says_cumulative=header_key(table.header[count_at]) == "cumulative",
    )


def _row_times(table: Table, column: int, bare_unit: str | None) -> tuple[np.ndarray, str | None]:
    examples = {row.cells[column]: row for row in reversed(table.rows)}
    parsed = [_cell_time(table, row, column) for row in examples.values()]
    times, unit = in_one_unit(parsed, column_unit(table.header[column]) or bare_unit)
    time_of = dict(zip(examples, times, strict=True))
    return np.array([time_of[row.cells[column]] for row in table.rows]), unit


def _cell_time(table: Table, row: Row, column: int) -> Time:
    text = row.cells[column]
    if text and not re.search("[a-df-z]", text.lower()):
        value = table.number(row, column)
        time = Time(value, None) if value >= 0 else None
    else:
        time = parse_time(text)
    if time is None:
        raise table.error(row, f"{text!r} is not a time since sowing, like 3, Day3 or 12h")
    return time


def _check_series(table: Table, slots: np.ndarray, seeds_differ: np.ndarray) -> None:
    repeated = np.ones(len(slots), dtype=bool)
    repeated[np.unique(slots, return_index=True)[1]] = False
    for wrong, problem in (
        (repeated, "an earlier row has the same labels and time; give each dish its own label"),
        (seeds_differ, "the number of seeds differs from an earlier row with the same labels"),
    ):
        if wrong.any():
            raise table.error(table.rows[wrong.argmax()], problem)


def _check_size(table: Table, dishes: int, times: int) -> None:
    if dishes > MAX_DISHES or dishes * times > MAX_COUNTS:
        raise SproutwatchError(
            f"{table.path} has {dishes:,} dishes × {times:,} times; "
            f"the limit is {MAX_DISHES:,} dishes and {MAX_COUNTS:,} counts, so split it"
        )


def _seeds(table: Table, column: int, needed: np.ndarray | bool = True) -> np.ndarray:
    """The seeds sown in each row, or NaN for a dish that was never counted and does not say."""
    seeds = _whole_numbers(table, [column])[:, 0]
    seeds[seeds == NOT_COUNTED] = np.nan
    if (missing := np.isnan(seeds) & needed).any():
        raise table.error(table.rows[missing.argmax()], "the number of seeds is missing")
    return seeds


def _whole_numbers(table: Table, columns: Sequence[int]) -> np.ndarray:
    """A million cells hold a few dozen different texts, so each text is parsed once."""
    known = {"": math.nan, **dict.fromkeys(["NA", "N/A", "n/a"], NOT_COUNTED)}
    values = np.empty((len(table.rows), len(columns)))
    for index, row in enumerate(table.rows):
        texts = [row.cells[column] for column in columns]
        if not known.keys() >= set(texts):
            for column, text in zip(columns, texts, strict=True):
                if text not in known:
                    known[text] = _whole_number(table, row, column)
        values[index] = list(map(known.__getitem__, texts))
    return values


def _whole_number(table: Table, row: Row, column: int) -> float:
    value = table.number(row, column)
    where = f"{row.cells[column]} in column {table.header[column]!r}"
    if value < 0:
        raise table.error(row, f"{where} is negative")
    if not value.is_integer() or value > _MAX_SEEDS:
        raise table.error(row, f"{where} is not a whole number of seeds")
    return value
