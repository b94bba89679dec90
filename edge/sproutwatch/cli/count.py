"""`sproutwatch count`: the seeds in single photos, and how many have germinated."""

from pathlib import Path
from typing import Annotated

import typer

from sproutwatch.cli.design import DesignFile
from sproutwatch.cli.options import ModelFile
from sproutwatch.errors import SproutwatchError


def count(
    photos: Annotated[list[Path], typer.Argument(help="Photos, or folders of them.")],
    out: Annotated[Path, typer.Option(help="The folder for tables, overlays and the report.")],
    design: DesignFile = None,
    model: ModelFile = None,
) -> None:
    """Count the seeds in photos of one dish, several or none, and say how many have germinated."""
    from sproutwatch.analysis.analyze import AnalysisOptions
    from sproutwatch.analysis.count import count_photos
    from sproutwatch.cli.output import progress_bar, show_results, warn
    from sproutwatch.experiments.design_sheet import read_design
    from sproutwatch.learning.judging import with_lessons
    from sproutwatch.reports.summary import write_outputs
    from sproutwatch.results.builder import load_results
    from sproutwatch.store.experiments import find_experiment
    from sproutwatch.util.photo_names import name_photos
    from sproutwatch.util.times import find_zone
    from sproutwatch.vision.model import Model

    paths = name_photos(photos, out)
    sheet = read_design(design, find_zone(None)) if design else None
    options = AnalysisOptions(name=out.resolve().name, design=sheet)
    detector = Model(model, threads=1 if len(paths) > 1 else 0)
    with progress_bar("Counting", len(paths)) as advance:
        store = count_photos(paths, out, detector, options, advance)
    results = with_lessons(store, load_results(store, find_experiment(store)))
    study = write_outputs(store, results, out)
    show_results(results)
    warn([*(sheet.warnings if sheet else []), *study.warnings()])
    typer.echo(f"Wrote seeds.csv, dishes.csv, overlays and report.html to {out}")
    if not results.dishes:
        raise SproutwatchError("no photo could be counted")
