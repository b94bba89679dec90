"""What is in each dish, from a sheet or from options, and what is left out of the results."""

import difflib
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from datetime import tzinfo
from pathlib import Path
from typing import Any, NamedTuple

from sproutwatch.errors import SproutwatchError
from sproutwatch.experiment import Correction, DishDesign, Experiment
from sproutwatch.pipeline.lifecycle import check_sown_at
from sproutwatch.pipeline.results import Results, SeedResult
from sproutwatch.store import experiments
from sproutwatch.store.database import Store
from sproutwatch.tables import Row, Table, header_key, read_table, without_total
from sproutwatch.times import HOUR_S, parse_duration_s, parse_instant_s

COLUMNS = {
    "dish": ("dish", "dish id", "dish name", "plate", "cell", "position"),
    "species": ("species", "crop"),
    "lot": ("lot", "seed lot", "batch"),
    "treatment": ("treatment",),
    "replicate": ("replicate", "rep", "replication"),
    "seeds_sown": ("seeds sown", "seeds", "sown", "total seeds"),
    "sown_at": ("sown at", "sowing time", "sowing date", "sowing"),
    "excluded": ("excluded", "exclude"),
}
MAX_SEEDS_SOWN = 100_000
_NAMES = [name for names in COLUMNS.values() for name in names]
_INVISIBLE = re.compile(r"[\x00-\x1f\u200b\ufeff]")
_NO_VALUE = ("", "na", "n/a", "-", "–")
_NOT_EXCLUDED = (*_NO_VALUE, "no", "n", "false", "0")


class Sowing(NamedTuple):
    """An instant, or with `relative` the seconds from the first picture."""

    seconds: float
    relative: bool


@dataclass(frozen=True)
class Design:
    """By dish, the fields of `COLUMNS` that were stated. Those not stated stay as they are."""

    dishes: Mapping[str, Mapping[str, Any]]
    warnings: list[str] = field(default_factory=list)


def parse_sowing(text: str, zone: tzinfo) -> Sowing | None:
    """A date and time, or how long before the first picture. Empty text states none."""
    text = text.strip().lower()
    if text in _NO_VALUE:
        return None
    if text.rstrip("smhd ") == "0":
        return Sowing(0, relative=True)
    if text.endswith(("s", "m", "min", "h", "d")) and ":" not in text:
        return Sowing(-parse_duration_s(text.replace(",", ".")), relative=True)
    return Sowing(parse_instant_s(text, zone), relative=False)


def read_design(path: Path, zone: tzinfo, sheet: str | None = None) -> Design:
    table, warnings = without_total(read_table(path, _NAMES, sheet))
    found = {key: table.column(*names) for key, names in COLUMNS.items()}
    columns = {key: at for key, at in found.items() if at is not None}
    warnings += [_ignored(table, at) for at in range(len(table.header)) if at not in found.values()]
    dish_at = columns.pop("dish", None)
    if dish_at is None or not columns or not table.rows:
        raise SproutwatchError(
            f"{path} needs a row for each dish, a column `dish`, and any of "
            + ", ".join(list(COLUMNS)[1:])
        )
    dishes, keys = {}, set()
    for row in table.rows:
        name = row.cells[dish_at]
        if not name or _key(name) in keys:
            raise table.error(row, f"dish {name} is listed twice" if name else "no dish is named")
        keys.add(_key(name))
        dishes[name] = {key: _value(table, row, key, at, zone) for key, at in columns.items()}
    return Design(dishes, warnings + _doubts(dishes))


def _ignored(table: Table, column: int) -> str:
    """A misspelt column would silently leave every dish without its treatment."""
    name = table.header[column]
    known = {header_key(alias): key for key, names in COLUMNS.items() for alias in names}
    for near in difflib.get_close_matches(header_key(name), known, 1, 0.8):
        if table.column(*COLUMNS[known[near]]) is None:
            raise SproutwatchError(f"{table.path}: is column {name!r} meant to be {known[near]!r}?")
    return f"{table.path}: column {name or column + 1!r} is not part of a design, and is ignored"


def _value(table: Table, row: Row, key: str, column: int, zone: tzinfo) -> Any:
    # What cannot be seen must not make two treatments of one.
    text = " ".join(_INVISIBLE.sub(" ", row.cells[column]).split())
    if key == "seeds_sown":
        seeds = None if text.lower() in _NO_VALUE else table.number(row, column)
        if seeds is not None and not (seeds.is_integer() and 1 <= seeds <= MAX_SEEDS_SOWN):
            raise table.error(row, f"{text} is not a number of seeds")
        return seeds and int(seeds)
    if key == "sown_at":
        try:
            return parse_sowing(text, zone)
        except SproutwatchError as error:
            raise table.error(row, str(error)) from None
    return "" if key == "excluded" and text.lower() in _NOT_EXCLUDED else text


def _doubts(dishes: Mapping[str, Mapping[str, Any]]) -> list[str]:
    """Slips that would split a treatment's replicates. Merged cells leave blanks, for one."""
    doubts = []
    for key in ("species", "lot", "treatment"):
        levels = {name: stated[key] for name, stated in dishes.items() if key in stated}
        blank = [name for name, level in levels.items() if not level]
        if blank and len(blank) < len(levels):
            doubts.append(f"no {key} is given for {', '.join(blank)}")
        spellings: dict[str, str] = {}
        for level in dict.fromkeys(levels.values()):
            if (first := spellings.setdefault(level.casefold().replace(" ", ""), level)) != level:
                doubts.append(f"{key} {first!r} and {level!r} are taken to be different")
    return doubts


def _key(name: str) -> str:
    """`a01`, `A 1` and `A1` are one cell."""
    cell = re.fullmatch(r"([a-l])[ -]?0?([1-9]\d?)", name.strip().lower())
    return cell[1].upper() + cell[2] if cell else name.strip().casefold()


def dish_name(typed: str, known: Collection[str]) -> str:
    """The dish that is meant. One that is not known keeps its name, and so shows as missing."""
    if typed in known:
        return typed
    spelt = _key(typed) if _key(typed)[:1].isupper() else typed
    return next((name for name in known if _key(name) == _key(typed)), spelt)


def apply_design(store: Store, results: Results, design: Design, now_s: float) -> None:
    """All of it or none. It may name dishes that no picture has shown yet."""
    experiment_id = results.experiment.id
    with store.transaction():
        designs = experiments.read_designs(store, experiment_id)
        known = [*(dish.name for dish in results.dishes), *designs]
        for typed, stated in design.dishes.items():
            name, changes = dish_name(typed, known), dict(stated)
            if "sown_at" in changes:
                changes["sown_at_s"] = _sown_at_s(changes.pop("sown_at"), results, now_s, name)
            designs[name] = replace(designs.get(name, DishDesign(name)), **changes)
        experiments.write_designs(store, experiment_id, designs.values())


def set_sowing(store: Store, results: Results, sowing: Sowing | None, now_s: float) -> None:
    """For the dishes that have no sowing time of their own."""
    sown_at_s = _sown_at_s(sowing, results, now_s, "the experiment")
    experiments.update_experiment(store, results.experiment.id, sown_at_s=sown_at_s)


def _sown_at_s(sowing: Sowing | None, results: Results, now_s: float, whose: str) -> float | None:
    if sowing is None:
        return None
    captures = results.captures.values()
    own = [
        results.captures[d.visits[0].frame].frame.series for d in results.dishes if d.name == whose
    ]
    times_s = [c.at_s for c in captures if not own or c.frame.series == own[0]]
    if sowing.relative and not times_s:
        raise SproutwatchError(f"{whose}: there is no picture yet; give a date and time of sowing")
    if not sowing.relative and not results.dated:
        raise SproutwatchError(
            f"{whose}: these frames have no dates; give the time before the first, like 2h or 0"
        )
    first_s = min(times_s, default=now_s)
    last_s = now_s + 24 * HOUR_S if results.experiment.running else max(times_s, default=now_s)
    sown_at_s = sowing.seconds + (first_s if sowing.relative else 0)
    try:
        check_sown_at(sown_at_s, first_s, last_s)
    except SproutwatchError as error:
        raise SproutwatchError(f"{whose}: {error}") from None
    return sown_at_s


def forget_design(store: Store, experiment: Experiment, typed: Collection[str]) -> None:
    known = experiments.read_designs(store, experiment.id)
    names = [dish_name(name, known) for name in typed]
    if unknown := [name for name in names if name not in known]:
        raise SproutwatchError(f"the design has no dish {', '.join(unknown)}")
    experiments.remove_designs(store, experiment.id, names)


def set_exclusion(
    store: Store, results: Results, typed: str, seed_number: int | None, reason: str
) -> str:
    """Leave a dish or one seed out, or with no reason take it back in. Returns the dish's name."""
    experiment_id = results.experiment.id
    designs = experiments.read_designs(store, experiment_id)
    known = dict.fromkeys([*(dish.name for dish in results.dishes), *designs])
    name = dish_name(typed, known)
    if name not in known:
        raise SproutwatchError(f"there is no dish {typed}; there are: {', '.join(known) or 'none'}")
    if seed_number is None:
        design = replace(designs.get(name, DishDesign(name)), excluded=reason)
        experiments.write_designs(store, experiment_id, [design])
        return name
    seeds = [seed for dish in results.dishes if dish.name == name for seed in dish.seeds]
    if not 1 <= seed_number <= len(seeds):
        raise SproutwatchError(f"{name} has no seed {seed_number}; it has {len(seeds)}")
    _set_seed_exclusion(store, experiment_id, name, seeds, seeds[seed_number - 1], reason)
    return name


def _set_seed_exclusion(
    store: Store, experiment_id: str, dish: str, seeds: list[SeedResult], seed: SeedResult, why: str
) -> None:
    with store.transaction():
        for said in experiments.read_corrections(store, experiment_id):
            # Another run may place the seed a pixel or two from where it was excluded.
            _, nearest = min((abs(complex(s.x - said.x, s.y - said.y)), s.number) for s in seeds)
            if (said.dish, said.kind, nearest) == (dish, "exclude", seed.number):
                experiments.undo_correction(store, experiment_id, said.id or 0)
        if why:
            correction = Correction(dish, seed.x, seed.y, "exclude", reason=why)
            experiments.add_correction(store, experiment_id, correction)
