"""`sproutwatch analyze`: a recorded time-lapse."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from sproutwatch.cli.design import ByLength, DesignFile, RadicleMm
from sproutwatch.cli.export import CountEvery, TimeUnit, Until
from sproutwatch.cli.options import ModelFile, Timezone
from sproutwatch.experiment import Shape

if TYPE_CHECKING:
    from sproutwatch.analysis.recordings.reader import Recording


def analyze(
    folder: Annotated[
        Path, typer.Argument(help="Pictures of a grid of dishes, or of single ones.")
    ],
    out: Annotated[Path, typer.Option(help="Folder for the tables and the report.")],
    interval: Annotated[
        str | None, typer.Option(help="Time between frame numbers, and the indices' grid: 30m.")
    ] = None,
    grid: Annotated[
        str | None, typer.Option(help="Columns x rows. Default: 4x3, or one dish if that is all.")
    ] = None,
    shape: Annotated[Shape, typer.Option(help="A tray has no rims.")] = "round",
    size_mm: Annotated[
        float | None, typer.Option(help="Width of a dish (default 85), or of a tray's cell.")
    ] = None,
    sown_at: Annotated[
        str | None,
        typer.Option(help="Water contact: a date and time, or how long before the first frame."),
    ] = None,
    times: Annotated[
        Path | None, typer.Option(help="A table with the columns `file`, and `time` or `hours`.")
    ] = None,
    time_source: Annotated[
        Literal["name", "exif", "number"] | None,
        typer.Option(help="Default: the first of these that the files have."),
    ] = None,
    design: DesignFile = None,
    radicle_mm: RadicleMm = None,
    by_length: ByLength = None,
    count_every: CountEvery = None,
    until: Until = None,
    unit: TimeUnit = "h",
    timezone: Timezone = None,
    model: ModelFile = None,
) -> None:
    """Find when each seed in a recorded time-lapse germinated."""
    from sproutwatch.analysis.analyze import AnalysisOptions, analyze_recording
    from sproutwatch.analysis.recordings.reader import read_recording
    from sproutwatch.analysis.sowing_sizes import with_sowing_sizes
    from sproutwatch.cli.output import progress_bar, show_results, warn
    from sproutwatch.config import parse_config
    from sproutwatch.experiments.design_sheet import read_design
    from sproutwatch.germination.counting import CountSchedule
    from sproutwatch.learning.judging import with_lessons
    from sproutwatch.reports.summary import write_outputs
    from sproutwatch.results.builder import load_results
    from sproutwatch.store.detections import list_runs
    from sproutwatch.store.experiments import find_experiment
    from sproutwatch.util.times import find_zone, parse_duration_s
    from sproutwatch.vision.model import Model

    stated = {"grid": grid, "shape": shape, "size_mm": size_mm}
    dishes = {key: value for key, value in stated.items() if value is not None}
    layout = parse_config({"dishes": dishes}, "options").dishes.layout
    interval_s = parse_duration_s(interval) if interval else None
    schedule = CountSchedule.parse(count_every, until, unit)
    sheet = read_design(design, find_zone(timezone)) if design else None
    detector = Model(model, threads=1)
    recording = read_recording(folder, interval_s, times, timezone, time_source)
    sown_at_s = _sown_at_s(sown_at, recording, timezone) if sown_at else None
    options = AnalysisOptions(
        interval_s, sown_at_s, folder.resolve().name, sheet, radicle_mm, by_length, schedule
    )
    _describe(recording, sown_at_s)
    with progress_bar("Analysing", len(recording.shots)) as advance:
        store = analyze_recording(recording, out, detector, layout, options, advance)
    results = with_sowing_sizes(store, load_results(store, find_experiment(store)))
    results = with_lessons(store, results)
    study = write_outputs(store, results, out, schedule)
    warn(sheet.warnings if sheet else [])
    if len(list_runs(store, results.experiment)) > 1:
        warn(["this analysis is run 1, and now in use; `experiment runs` lists the others"])
    show_results(results)
    if schedule != CountSchedule():
        typer.echo("Above are hours, from every picture; the files are counted as you asked.")
    warn(study.warnings())
    typer.echo(f"Wrote seeds.csv, dishes.csv, counts.csv, radicles.csv and report.html to {out}")


def _sown_at_s(text: str, recording: "Recording", zone_name: str | None) -> float | None:
    from sproutwatch.experiments.design import sowing_instant_s
    from sproutwatch.experiments.design_sheet import parse_sowing
    from sproutwatch.util.times import find_zone

    sowing, pictures_s = parse_sowing(text, find_zone(zone_name)), [s.at_s for s in recording.shots]
    return sowing and sowing_instant_s(sowing, pictures_s, recording.dated, 0, running=False)


def _describe(recording: "Recording", sown_at_s: float | None) -> None:
    zero_s = recording.shots[0].at_s if sown_at_s is None else sown_at_s
    first_h, last_h = ((recording.shots[index].at_s - zero_s) / 3600 for index in (0, -1))
    typer.echo(
        f"{len(recording.shots)} pictures, timed by {recording.source}: "
        f"{first_h:.4g} h to {last_h:.4g} h"
    )
    for reason in recording.skipped:
        typer.echo(f"warning: left out: {reason}", err=True)
