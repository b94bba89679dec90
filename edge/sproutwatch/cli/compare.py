"""`sproutwatch compare`: treatments across experiments and rigs."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sproutwatch.cli.export import CountEvery, Formats, TimeUnit, Until, write_formats

if TYPE_CHECKING:
    from sproutwatch.reports.study import Study


def compare(
    sources: Annotated[
        list[Path],
        typer.Argument(help="Data folders, folders of `analyze` or `pull`, or summary.json files."),
    ],
    out: Annotated[Path | None, typer.Option(help="Folder for a report and the tables.")] = None,
    experiments: Annotated[
        list[str] | None, typer.Option("--experiment", help="Only these ids or names.")
    ] = None,
    by: Annotated[
        str, typer.Option(help="Any of species,lot,treatment. Default: those that differ.")
    ] = "",
    count_every: CountEvery = None,
    until: Until = None,
    unit: TimeUnit = "h",
    formats: Formats = None,
) -> None:
    """Compare treatments, with the dish as the replicate and the rig as a block."""
    from sproutwatch.cli.output import warn
    from sproutwatch.germination.counting import CountSchedule
    from sproutwatch.reports.exports import parse_formats
    from sproutwatch.reports.study import Study, gather_summaries, parse_factors

    names, schedule = parse_formats(formats or []), CountSchedule.parse(count_every, until, unit)
    study = Study(gather_summaries(sources, experiments or []), schedule, parse_factors(by))
    _show(study)
    if out or names:
        write_formats(study, names, out or Path("export"))
    else:
        warn(study.warnings())


def _show(study: "Study") -> None:
    from sproutwatch.cli.output import console
    from sproutwatch.reports.tables.treatments import means_sheet, tests_sheet

    statistics = study.required_statistics()
    if statistics.treatments:
        every = f" every {statistics.every_h:g} h" if statistics.every_h else ""
        grid = f", counted{every} up to {statistics.until_h:g} h" if statistics.until_h else ""
        typer.echo(f"{len(statistics.dishes)} dishes{grid}. Intervals are 95%.")
    means = [r for r in _records(*means_sheet(study)) if r["kind"] == "measure"]
    means = sorted((r for r in means if "_sown_" not in r["name"]), key=lambda r: r["name"])
    _show_columns(means, ("name", "treatment", "dishes", "mean", "low", "high"))
    tests = _records(*tests_sheet(study))
    for row in tests:
        row["test"] = f"{row['second']} − {row['first']}" if row["first"] else row["test"]
    columns = ("measure", "test", "difference", "low", "high", "p", "p_adjusted", "reason")
    _show_columns(tests, columns)
    for caveat in statistics.caveats:
        console().print(f"note: {caveat.text}", soft_wrap=True)


def _records(header: list[str], rows: list[list[Any]]) -> list[dict[str, Any]]:
    return [dict(zip(header, row, strict=True)) for row in rows]


def _show_columns(records: list[dict[str, Any]], columns: tuple[str, ...]) -> None:
    from sproutwatch.cli.output import show_table
    from sproutwatch.reports.html import fixed, p_value

    def shown(column: str, value: Any) -> Any:
        if column in ("p", "p_adjusted"):
            return p_value(value)
        return fixed(value, 2) if isinstance(value, float) else value

    if records:
        typer.echo()
        show_table(columns, ([shown(name, row[name]) for name in columns] for row in records))
