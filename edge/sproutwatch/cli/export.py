"""`sproutwatch export`: an experiment's results as files."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from sproutwatch.cli.options import ConfigFile, DataDir, ExperimentKey, open_store
from sproutwatch.errors import SproutwatchError

if TYPE_CHECKING:
    from sproutwatch.reports.study import Study

CountEvery = Annotated[
    str | None, typer.Option(help="Compute the indices as if counted this often, such as 24h.")
]
Until = Annotated[str | None, typer.Option(help="End the test here, such as 7d.")]
TimeUnit = Annotated[Literal["h", "d"], typer.Option(help="Unit of the indices and curves.")]
Out = Annotated[Path, typer.Option(help="Folder for the files.")]
Formats = Annotated[
    list[str] | None,
    typer.Option("--format", help="Names that `export --list` shows. Default: all but videos."),
]


def export(
    out: Out = Path("export"),
    formats: Formats = None,
    show_list: Annotated[bool, typer.Option("--list", help="Only list the formats.")] = False,
    count_every: CountEvery = None,
    until: Until = None,
    unit: TimeUnit = "h",
    run: Annotated[int | None, typer.Option(help="An analysis run. Default: the chosen.")] = None,
    summary: Annotated[
        Path | None, typer.Option(help="A summary.json that `pull` fetched, instead of a rig.")
    ] = None,
    experiment: ExperimentKey = None,
    config: ConfigFile = None,
    data: DataDir = None,
) -> None:
    """Write tables for R and Excel, figures, the report or an annotated video."""
    from sproutwatch.analysis.reanalyse import complete_run
    from sproutwatch.cli.output import show_table
    from sproutwatch.germination.counting import CountSchedule
    from sproutwatch.reports.exports import FORMATS, parse_formats
    from sproutwatch.reports.study import Study
    from sproutwatch.results.builder import load_results
    from sproutwatch.results.summary import read_summary
    from sproutwatch.store.experiments import find_experiment

    if show_list:
        show_table(("format", "file", "holds"), ((name, *f[:2]) for name, f in FORMATS.items()))
        return
    names, schedule = parse_formats(formats or []), CountSchedule.parse(count_every, until, unit)
    if summary and (data or experiment or run):
        raise SproutwatchError("--summary goes with none of --data, --experiment and --run")
    if summary:
        study = Study([read_summary(summary)], schedule)
    else:
        store = open_store(config, data)
        chosen = find_experiment(store, experiment)
        number = None if run is None else complete_run(store, chosen, run).number
        study = Study.of(store, load_results(store, chosen, number), schedule)
    write_formats(study, names, out)


def write_formats(study: "Study", names: list[str], out: Path) -> None:
    from sproutwatch.cli.output import warn
    from sproutwatch.reports import exports

    warn(study.warnings())
    for name in names or exports.usual_formats(study):
        typer.echo(exports.export(study, name, out))
