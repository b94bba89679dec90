"""Tables of indices from a table of counts. Every row states its unit, grid and end time."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, fields, replace
from typing import Any

import numpy as np

from sproutwatch.counts.reader import CountBlock, CountTable
from sproutwatch.errors import SproutwatchError
from sproutwatch.germination.indices import INDEX_NAMES, compute_index_rows
from sproutwatch.germination.percentiles import SOWN_SHARES, sown_time_rows
from sproutwatch.germination.recounting import (
    PAPER_INTERVALS_H,
    TIME_TOLERANCE,
    can_recount,
    compare_interval_rows,
    cut_at,
    recount,
)
from sproutwatch.util.tables import Sheet
from sproutwatch.util.times import option_time, unit_ratio

MAX_SLOW_DISHES = 2_000


def regrid(
    table: CountTable,
    unit: str | None = None,
    count_every: str | None = None,
    until: str | None = None,
) -> CountTable:
    """The table in another unit, ended at `until`, and as if counted only `count_every`."""
    if unit is not None:
        ratio = unit_ratio(table.unit, unit, f"--unit {unit}")
        blocks = [replace(block, times=block.times * ratio) for block in table.blocks]
        table = replace(table, unit=unit, blocks=blocks)
    if until is not None:
        table = _changed(table, "--until", until, _can_cut, cut_at)
    if count_every is None:
        return table
    coarse = _changed(table, "--count-every", count_every, can_recount, recount)
    if dropped := _germinated(table) - _germinated(coarse):
        warning = f"seeds left out as later than the last multiple of {count_every}: {dropped}"
        coarse = replace(coarse, warnings=[*coarse.warnings, warning])
    return coarse


def _can_cut(times: np.ndarray, until: float) -> bool:
    slack = 1 + TIME_TOLERANCE
    return times[0] <= until * slack and until <= times[-1] * slack


def _changed(
    table: CountTable,
    option: str,
    text: str,
    is_possible: Callable[[np.ndarray, float], bool],
    change: Callable[[np.ndarray, np.ndarray, float], tuple[np.ndarray, np.ndarray]],
) -> CountTable:
    time, blocks = option_time(option, text, table.unit), []
    for block in table.blocks:
        if not len(block.times):
            blocks.append(block)
            continue
        if not is_possible(block.times, time):
            dish = _dish_name(table, block.dishes[0])
            raise SproutwatchError(
                f"{option} {text} needs counts that were not made: "
                f"{dish} was counted at {_listed(block.times)} {table.unit or ''}".strip()
            )
        times, counts = change(block.times, block.counts, time)
        blocks.append(replace(block, times=times, counts=counts))
    return replace(table, blocks=blocks)


def _dish_name(table: CountTable, index: int) -> str:
    """A dish's name for a message: its label `dish` if it has one, else all of its labels."""
    labels = dict(zip(map(str.lower, table.label_names), table.labels[index], strict=True))
    return labels.get("dish") or " ".join(filter(None, labels.values())) or "the first dish"


def _listed(times: np.ndarray) -> str:
    texts = [f"{time:g}" for time in times]
    return ", ".join(texts if len(texts) <= 12 else [*texts[:10], "…", texts[-1]])


def _germinated(table: CountTable) -> int:
    return int(sum(block.counts.sum() for block in table.blocks))


def index_sheet(table: CountTable, hill: bool = False) -> Sheet:
    """A row per dish, in the table's order: labels, totals, the indices, then the grid."""
    names = ["seeds", "germinated", *INDEX_NAMES, *SOWN_SHARES]
    if hill:
        _check_slow_limit(table, "--hill")
        names += hill_names()
    rows = {}
    for block in table.blocks:
        series = block.times, block.counts, np.nan_to_num(block.seeds)
        totals = np.column_stack([block.seeds, block.counts.sum(axis=1)]).tolist()
        if not len(block.times):  # nobody looked, which is not the same as none germinating
            totals = [[seeds, None] for seeds, _ in totals]
        fits = _hill_rows(block) if hill else [[]] * len(block.dishes)
        grid = [table.unit or "unstated", _grid(block.times), max(block.times, default=None)]
        parts = block.dishes, totals, compute_index_rows(*series), sown_time_rows(*series), fits
        for dish, total, indices, sown, fit in zip(*parts, strict=True):
            rows[dish] = [*table.labels[dish], *total, *indices, *sown, *fit, *grid]
    header = _header(table, [*names, "time_unit", "count_every", "until"])
    return header, [rows[dish] for dish in sorted(rows)]


def interval_sheet(table: CountTable) -> Sheet:
    """A row per dish, interval and index: how far off it is if counted every 6, 12 or 24 h."""
    _check_slow_limit(table, "--compare")
    intervals = [hours * unit_ratio("h", table.unit, "--compare") for hours in PAPER_INTERVALS_H]
    rows = {}
    for block in (block for block in table.blocks if len(block.times)):
        effects = compare_interval_rows(block.times, block.counts, block.seeds, intervals)
        if not effects[0]:
            raise SproutwatchError(
                "--compare needs a count at every multiple of 6, 12 or 24 h, "
                f"not at {_listed(block.times)} {table.unit}"
            )
        grid = [table.unit, _grid(block.times)]
        for dish, found in zip(block.dishes, effects, strict=True):
            rows[dish] = [[*table.labels[dish], *grid, *vars(effect).values()] for effect in found]
    names = ["time_unit", "count_every", "index", "coarse_every", "until", "value", "coarse_value"]
    header = _header(table, [*names, "difference", "difference_percent"])
    return header, [row for dish in sorted(rows) for row in rows[dish]]


def _grid(times: np.ndarray) -> float | str | None:
    """The step of a regular grid; any other is spelled out."""
    if not len(times):
        return None
    step = float(times[-1] / len(times))
    if np.allclose(times, step * np.arange(1, len(times) + 1), rtol=TIME_TOLERANCE, atol=0):
        return step
    return "at " + " ".join(f"{time:g}" for time in times)


def _header(table: CountTable, names: Sequence[str]) -> list[str]:
    """A label named like a result is renamed, so that nobody reads the one for the other."""
    taken = {*names, "first_count"}  # that of `counts.csv`, in the unit and grid that were given
    return [*(f"{n}_given" if n in taken else n for n in table.label_names), *names]


def _check_slow_limit(table: CountTable, option: str) -> None:
    if len(table.labels) > MAX_SLOW_DISHES:
        raise SproutwatchError(
            f"{option} takes up to {MAX_SLOW_DISHES:,} dishes, not {len(table.labels):,}; "
            "split the table"
        )


def hill_names() -> list[str]:
    from sproutwatch.germination.hill import HillFit  # scipy takes long to import

    return [f"hill_{field.name}" for field in fields(HillFit)]


def _hill_rows(block: CountBlock) -> list[Iterable[Any]]:
    from sproutwatch.germination.hill import fit_hill

    series = zip(block.counts, np.nan_to_num(block.seeds), strict=True)
    return [asdict(fit_hill(block.times, counts, seeds)).values() for counts, seeds in series]
