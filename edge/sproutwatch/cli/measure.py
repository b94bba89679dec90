"""`sproutwatch measure`: the number, size, shape and colour of the seeds in photos."""

from pathlib import Path
from typing import Annotated

import typer

from sproutwatch.cli.options import ModelFile
from sproutwatch.errors import SproutwatchError


def measure(
    images: Annotated[list[Path], typer.Argument(help="Photos or scans, or folders of them.")],
    out: Annotated[Path, typer.Option(help="The folder for tables, outlines and overlays.")],
    mm_per_px: Annotated[float | None, typer.Option(help="The photos' scale.")] = None,
    dpi: Annotated[float | None, typer.Option(help="The scale of a scan.")] = None,
    dish_mm: Annotated[
        float | None, typer.Option(help="Take the scale from the dish, which is this wide outside.")
    ] = None,
    calipers: Annotated[
        Path | None, typer.Option(help="Readings to compare: image, seed, length_mm, width_mm.")
    ] = None,
    model: ModelFile = None,
) -> None:
    """Count and measure loose seeds, touching or not. With no scale, sizes are in pixels."""
    from sproutwatch.measuring import output as report
    from sproutwatch.measuring.calipers import compare_with_calipers, read_calipers
    from sproutwatch.measuring.photos import Scale
    from sproutwatch.util.photo_names import name_photos
    from sproutwatch.vision.model import Model

    scale, paths = Scale(mm_per_px, dpi, dish_mm), name_photos(images, out)
    if calipers and not scale.given:
        raise SproutwatchError("--calipers needs a scale: --mm-per-px, --dpi or --dish-mm")
    readings = read_calipers(calipers, paths) if calipers else []
    segmenter = Model(model, task="measuring")
    photos, problems = [], []
    for outcome in report.measure_each(paths, segmenter, scale, out):
        if isinstance(outcome, str):
            problems.append(outcome)
        else:
            photos.append(outcome)
            typer.echo(report.describe_photo(outcome))
    if photos:
        report.write_measurements(photos, segmenter, out)
    if photos and readings:
        agreement = compare_with_calipers(photos, readings)
        report.write_agreement(agreement, out)
        typer.echo("\n".join(map(report.describe_agreement, agreement)))
    if problems:
        raise SproutwatchError("; ".join(problems))
