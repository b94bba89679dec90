"""`sproutwatch indices`: germination indices from counts made by eye."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from sproutwatch.errors import SproutwatchError


def indices(
    file: Annotated[Path, typer.Argument(help="CSV or .xlsx, wide or long, up to 20 MB.")],
    cumulative: Annotated[
        bool | None,
        typer.Option(
            "--cumulative/--partial",
            help="Counts are running totals, or (the default) the seeds newly germinated.",
            show_default=False,
        ),
    ] = None,
    count_every: Annotated[
        str | None, typer.Option(help="Keep only the counts at multiples of this, such as 24h.")
    ] = None,
    until: Annotated[str | None, typer.Option(help="End the test here, such as 7d.")] = None,
    unit: Annotated[
        Literal["h", "d"] | None,
        typer.Option(help="Unit of the results. Default: the table's own."),
    ] = None,
    table_unit: Annotated[
        Literal["h", "d"] | None,
        typer.Option(help="Unit of the table's times where they are bare numbers."),
    ] = None,
    blanks: Annotated[
        Literal["zero", "uncounted"] | None,
        typer.Option(help="A missing count means no new seeds, or nobody looked."),
    ] = None,
    sheet: Annotated[str | None, typer.Option(help="Which sheet of a workbook to read.")] = None,
    hill: Annotated[bool, typer.Option("--hill", help="Add Hill fits (slower).")] = False,
    compare: Annotated[
        bool,
        typer.Option(
            "--compare", help="Show instead how far off counts every 6, 12 or 24 h would be."
        ),
    ] = False,
) -> None:
    """Print all germination indices of a table of counts, as CSV.

    The table has any label columns, a column `seeds`, and either a column per time (1, Day01,
    12h) or the columns `time` and `count`.
    """
    from sproutwatch.counts.reader import read_counts
    from sproutwatch.counts.tables import index_sheet, interval_sheet, regrid
    from sproutwatch.util.tables import csv_text

    if hill and compare:
        raise SproutwatchError("--hill and --compare make different tables; pass one at a time")
    table = read_counts(
        file, cumulative=cumulative, table_unit=table_unit, blanks=blanks, sheet=sheet
    )
    table = regrid(table, unit, count_every, until)
    header, rows = interval_sheet(table) if compare else index_sheet(table, hill)
    for warning in table.warnings:
        typer.echo(f"warning: {warning}", err=True)
    # As bytes, so that the file is UTF-8 whatever the console's encoding.
    typer.echo(csv_text(header, rows).encode(), nl=False)
