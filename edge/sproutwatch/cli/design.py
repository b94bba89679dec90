"""`experiment design`, `exclude` and `include`: what is in the dishes, and what counts."""

import time
from datetime import datetime, tzinfo
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sproutwatch.cli.options import ConfigFile, DataDir, ExperimentKey, Timezone, open_store
from sproutwatch.errors import SproutwatchError

if TYPE_CHECKING:
    from sproutwatch.experiments.design_sheet import Design
    from sproutwatch.results.model import Results
    from sproutwatch.store.database import Store

_SHEET_HELP = "CSV or .xlsx: dish, and species, lot, treatment, replicate, seeds_sown or sown_at."
DesignFile = Annotated[Path | None, typer.Option("--design", help=_SHEET_HELP)]
RadicleMm = Annotated[
    float | None, typer.Option(help="The radicle length whose time is reported. Default: 2.")
]
ByLength = Annotated[
    bool | None,
    typer.Option(
        "--by-length/--by-sight",
        help="Germinated means that length, or (the default) any visible radicle.",
        show_default=False,
    ),
]
_Text = Annotated[str | None, typer.Option(help="For the dishes named. Empty text clears it.")]
_Dish = Annotated[str, typer.Argument(help="Such as A1.")]
_Seed = Annotated[int | None, typer.Option(help="Only this seed, by its number in the report.")]


def design(
    file: Annotated[Path | None, typer.Argument(help=_SHEET_HELP)] = None,
    dish: Annotated[
        list[str] | None,
        typer.Option(help="The dishes that the options describe: A1,A2, or `all`."),
    ] = None,
    species: _Text = None,
    lot: _Text = None,
    treatment: _Text = None,
    replicate: _Text = None,
    seeds_sown: Annotated[int | None, typer.Option(min=1, max=100_000, help="Per dish.")] = None,
    sown_at: Annotated[
        str | None,
        typer.Option(
            help="Water contact: a date and time, or how long before the first picture. "
            "Without --dish, for all that have none of their own."
        ),
    ] = None,
    forget: Annotated[bool, typer.Option("--forget", help="Drop the dishes named.")] = False,
    sheet: Annotated[str | None, typer.Option(help="Which sheet of a workbook to read.")] = None,
    timezone: Timezone = None,
    experiment: ExperimentKey = None,
    config: ConfigFile = None,
    data: DataDir = None,
) -> None:
    """Show or correct what is in each dish. What is not stated stays as it is."""
    from sproutwatch.experiments import design as library
    from sproutwatch.experiments.design_sheet import Design, parse_sowing, read_design

    store, zone = open_store(config, data), _zone(timezone, config, data)
    names = [name.strip() for text in dish or [] for name in text.split(",") if name.strip()]
    options = {"species": species, "lot": lot, "treatment": treatment, "replicate": replicate}
    stated: dict[str, Any] = {
        key: text.strip() for key, text in options.items() if text is not None
    }
    stated |= {"seeds_sown": seeds_sown} if seeds_sown else {}
    if (stated or forget) and not names:
        raise SproutwatchError("name the dishes that this is for, like --dish A1,A2")
    stated |= {} if sown_at is None else {"sown_at": parse_sowing(sown_at, zone)}
    editing = bool(file or stated or forget)
    results = _results(store, experiment, editing)
    if names == ["all"] and not (names := [found.name for found in results.dishes]):
        raise SproutwatchError("no dish has been found yet; name them, like --dish A1,A2")
    with store.transaction():
        if file:
            enter_design(store, results, read_design(file, zone, sheet))
        if forget:
            library.forget_design(store, results.experiment, names)
        elif names and stated:
            enter_design(store, results, Design(dict.fromkeys(names, stated)))
        elif stated:
            library.set_sowing(store, results, stated["sown_at"], time.time())
    _show(store, refresh_outputs(store, results.experiment.id) if editing else results, zone)


def criterion(
    radicle_mm: RadicleMm = None,
    by_length: ByLength = None,
    experiment: ExperimentKey = None,
    config: ConfigFile = None,
    data: DataDir = None,
) -> None:
    """Show or choose the radicle length that is timed, and what counts as germinated."""
    from sproutwatch.experiments.criterion import set_criterion

    store, editing = open_store(config, data), (radicle_mm, by_length) != (None, None)
    chosen = _results(store, experiment, editing).experiment
    if editing:
        set_criterion(store, chosen, radicle_mm, by_length)
        chosen = refresh_outputs(store, chosen.id).experiment
    counts = "that length" if chosen.by_length else "any visible radicle"
    typer.echo(f"The time to {chosen.radicle_mm:g} mm is reported; {counts} counts as germinated.")


def exclude(
    dish: _Dish,
    reason: Annotated[str, typer.Option(help="It goes into every table and report.")],
    seed: _Seed = None,
    experiment: ExperimentKey = None,
    config: ConfigFile = None,
    data: DataDir = None,
) -> None:
    """Leave a dish out of the statistics, or a seed out of its dish."""
    if not reason.strip():
        raise SproutwatchError("an exclusion needs a reason")
    _set_exclusion(open_store(config, data), experiment, dish, seed, reason.strip())


def include(
    dish: _Dish,
    seed: _Seed = None,
    experiment: ExperimentKey = None,
    config: ConfigFile = None,
    data: DataDir = None,
) -> None:
    """Take an excluded dish or seed back in."""
    _set_exclusion(open_store(config, data), experiment, dish, seed, "")


def _set_exclusion(
    store: "Store", key: str | None, dish: str, seed: int | None, reason: str
) -> None:
    from sproutwatch.experiments.exclusions import set_exclusion

    results = _results(store, key, editing=True)
    name = set_exclusion(store, results, dish, seed, reason)
    what = f"Dish {name}" if seed is None else f"Seed {seed} of {name}"
    typer.echo(f"{what} is {'excluded' if reason else 'included'}.")
    refresh_outputs(store, results.experiment.id)


def enter_design(store: "Store", results: "Results", stated: "Design") -> None:
    from sproutwatch.cli.output import warn
    from sproutwatch.experiments.design import apply_design

    apply_design(store, results, stated, time.time())
    warn(stated.warnings)


def refresh_outputs(store: "Store", experiment_id: str) -> "Results":
    """The results after an edit. A folder of `analyze` has no daemon, so it is rewritten here."""
    from sproutwatch.learning.judging import with_lessons
    from sproutwatch.reports.summary import rewrite_outputs
    from sproutwatch.store.state import Folder

    results = _results(store, experiment_id, editing=False)
    if Folder.read(store).recording:
        results = with_lessons(store, results)
        rewrite_outputs(store, results)
    return results


def _results(store: "Store", key: str | None, editing: bool) -> "Results":
    from sproutwatch.results.builder import load_results
    from sproutwatch.store.experiments import find_experiment
    from sproutwatch.store.state import Folder

    experiment = find_experiment(store, key)
    # The design of next week's experiment must not overwrite last week's.
    if editing and not (key or experiment.running or Folder.read(store).recording):
        raise SproutwatchError(
            f"no experiment is running; start one first, or give --experiment {experiment.id} "
            "to change the last one"
        )
    return load_results(store, experiment)


def _zone(name: str | None, config_file: Path | None, data: Path | None) -> tzinfo:
    from sproutwatch.config import load_config
    from sproutwatch.util.times import find_zone

    return find_zone(name or (None if data else load_config(config_file).timezone))


def _show(store: "Store", results: "Results", zone: tzinfo) -> None:
    from sproutwatch.cli.output import show_table, warn
    from sproutwatch.design import LABELS
    from sproutwatch.reports.study import Study

    zeros_s = {dish.name: dish.time_zero_s for dish in results.dishes}
    rows = []
    for dish in results.all_dishes:
        stated_s = dish.sown_at_s or results.experiment.sown_at_s
        sown = _sowing(zeros_s.get(dish.name, stated_s), results, zone)
        if dish.time_zero == "assumed":
            sown += " (assumed)"
        labels = [getattr(dish, name) for name in LABELS]
        rows.append((dish.name, *labels, dish.seeds_found, sown, dish.excluded))
    titles = [name.replace("_", " ") for name in LABELS]
    show_table(("dish", *titles, "found", "sown at", "excluded"), rows)
    warn(Study.of(store, results).warnings())


def _sowing(at_s: float | None, results: "Results", zone: tzinfo) -> str:
    if at_s is None:
        return "–"
    if results.dated:
        return f"{datetime.fromtimestamp(at_s, zone):%Y-%m-%d %H:%M %Z}"
    first_s = min(capture.at_s for capture in results.captures.values())
    return f"first picture {(at_s - first_s) / 3600:+.4g} h"
