"""`sproutwatch compare`: treatments across experiments and rigs."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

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
    from sproutwatch.reports.counted import Counting
    from sproutwatch.reports.exports import parse_formats
    from sproutwatch.reports.study import Study, gather_summaries, parse_factors

    names, counting = parse_formats(formats or []), Counting.parse(count_every, until, unit)
    study = Study(gather_summaries(sources, experiments or []), counting, parse_factors(by))
    _show(study)
    if out or names:
        write_formats(study, names, out or Path("export"))


def _show(study: "Study") -> None:
    from sproutwatch.cli.showing import console, show_table
    from sproutwatch.reports.report import p_value
    from sproutwatch.reports.treatment_sheets import means_sheet, tests_sheet

    statistics = study.required_statistics()
    tests, means = tests_sheet(study)[1], means_sheet(study)[1]
    if statistics.treatments:
        grid = f"every {statistics.every_h:g} h up to {statistics.until_h:g} h"
        typer.echo(f"{len(statistics.dishes)} dishes, counted {grid}. Intervals are 95%.\n")
        rows = [[r[2], r[0], r[3], r[4], r[6], r[7]] for r in means if r[1] == "measure"]
        rows = sorted((row for row in rows if "_sown_" not in row[0]), key=lambda row: row[0])
        show_table(("measure", "treatment", "dishes", "mean", "low", "high"), rows)
    if tests:
        typer.echo()
        show_table(
            ("measure", "comparison", "difference", "low", "high", "p (Holm for pairs)", ""),
            (
                [
                    *(r[0], f"{r[3]} − {r[2]}" if r[1] == "pair" else "overall", r[4], r[6], r[7]),
                    *(p_value(r[12] if r[1] == "pair" else r[11]), r[13] or ""),
                ]
                for r in tests
            ),
        )
    for caveat in statistics.caveats:
        console().print(f"note: {caveat.text}", soft_wrap=True)
