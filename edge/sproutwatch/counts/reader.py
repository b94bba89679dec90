"""Reading a table of germination counts, and refusing one that is impossible or ambiguous."""

from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np

from sproutwatch.counts.layouts import NOT_COUNTED, SEEDS_NAMES, RawCounts, read_raw_counts
from sproutwatch.errors import SproutwatchError
from sproutwatch.util.tables import Table, read_table, without_total

# New counts that hold or rise this many times running, to the very end, are hardly ever real.
_TELLING_STEPS = 3
_BLANK = (
    "no count at {time} under these labels; pass --blanks zero if nothing new had germinated, "
    "or --blanks uncounted if nobody looked"
)


@dataclass(frozen=True)
class CountBlock:
    """The dishes that were counted at the same times, and their newly germinated seeds."""

    dishes: list[int]  # positions in the table
    times: np.ndarray
    counts: np.ndarray
    seeds: np.ndarray


@dataclass(frozen=True)
class CountTable:
    """A table of counts, checked, with its dishes in blocks that share their times."""

    label_names: list[str]
    labels: list[list[str]]
    unit: str | None  # "h", "d", or None where the table does not say
    blocks: list[CountBlock]
    warnings: list[str]


def read_counts(
    path: Path,
    *,
    cumulative: bool | None = None,
    table_unit: str | None = None,
    blanks: Literal["zero", "uncounted"] | None = None,
    sheet: str | None = None,
) -> CountTable:
    """Read a wide or long table. With `cumulative` None, counts are new ones unless in doubt."""
    table, warnings = without_total(read_table(path, SEEDS_NAMES, sheet))
    raw = read_raw_counts(table, table_unit)
    if cumulative is None:
        cumulative = raw.says_cumulative or _stated_cumulative(table)
    if blanks is None:
        _refuse(path, raw, np.isnan(raw.values) & (raw.times > 0), _BLANK)
    raw = replace(raw, values=np.where(raw.values == NOT_COUNTED, np.nan, raw.values))
    blank = np.isnan(raw.values)
    counts = _new_counts(path, raw, cumulative)
    warnings += _doubts(path, raw) if cumulative is None else []
    counted = (raw.times > 0) & (~blank | (blanks == "zero"))
    blocks = _blocks(raw, counts, counted)
    return CountTable(raw.label_names, raw.labels, raw.unit, blocks, warnings)


def _stated_cumulative(table: Table) -> bool | None:
    """What a column `counted_as` says, which spares a table of our own the guesswork."""
    index = table.column("counted_as")
    stated = set() if index is None else {row.cells[index].lower() for row in table.rows}
    if len(stated) > 1 or stated - {"partial", "cumulative"}:
        raise SproutwatchError(f"{table.path}: counted_as must be all partial or all cumulative")
    return stated == {"cumulative"} if stated else None


def _refuse(path: Path, raw: RawCounts, wrong: np.ndarray, problem: str) -> None:
    """Raise for the first cell that is `wrong`, if any."""
    if wrong.any():
        dish, visit = np.argwhere(wrong)[0]
        text = problem.format(time=repr(raw.time_names[visit]), seeds=f"{raw.seeds[dish]:.0f}")
        raise SproutwatchError(f"{path}, row {raw.row_numbers[dish, visit]}: {text}")


def _new_counts(path: Path, raw: RawCounts, cumulative: bool | None) -> np.ndarray:
    values = np.nan_to_num(raw.values)
    _refuse(path, raw, (values > 0) & (raw.times == 0), "seeds cannot germinate at time zero")
    running = np.maximum.accumulate(values, axis=1) if cumulative else values.cumsum(axis=1)
    if cumulative:
        _refuse(path, raw, raw.values < running, "the cumulative count falls at {time}")
    too_many = running > raw.seeds[:, None]
    problem = "more seeds have germinated by {time} than the {seeds} sown"
    if not cumulative and _never_falls(raw)[too_many.any(axis=1).argmax()]:
        problem += "; if the counts are running totals, pass --cumulative"
    _refuse(path, raw, too_many, problem)
    return np.diff(running, axis=1, prepend=0)


def _never_falls(raw: RawCounts) -> np.ndarray:
    return np.count_nonzero(raw.values < np.fmax.accumulate(raw.values, axis=1), axis=1) == 0


def _doubts(path: Path, raw: RawCounts) -> list[str]:
    """Warnings that new counts look like running totals, which in a poor lot could pass."""
    steps = (raw.values > 0).sum(axis=1) - 1
    rising = _never_falls(raw) & (steps > 0)
    # Half, not all: one slip of the pen must not make running totals look like new counts.
    if not rising.any() or 2 * rising.sum() < (steps > 0).sum():
        return []
    dish = np.where(rising, steps, 0).argmax()
    doubt = (
        f"{path}, row {raw.row_numbers[dish, 0]}: the counts never fall, like running totals; "
        "pass --cumulative if they are, or --partial if each is the seeds newly germinated"
    )
    if steps[dish] >= _TELLING_STEPS:
        raise SproutwatchError(doubt)
    return [f"{doubt} (as was assumed)"]


def _blocks(raw: RawCounts, counts: np.ndarray, counted: np.ndarray) -> list[CountBlock]:
    groups = defaultdict(list)
    for dish, visits in enumerate(counted):
        groups[visits.tobytes()].append(dish)
    return [
        CountBlock(own, raw.times[counted[own[0]]], counts[own][:, counted[own[0]]], raw.seeds[own])
        for own in groups.values()
    ]
