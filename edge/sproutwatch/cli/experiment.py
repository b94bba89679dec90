"""`sproutwatch experiment`: starting, stopping and listing experiments."""

import time
from typing import Annotated

import typer

from sproutwatch.cli.design import DesignFile, criterion, design, enter_design, exclude, include
from sproutwatch.cli.entry import make_app
from sproutwatch.cli.options import ConfigFile, DataDir, open_store
from sproutwatch.cli.reanalyse import runs

app = make_app("Start, stop, list and describe experiments.")


@app.command()
def start(
    name: Annotated[str, typer.Argument(help="For people; topics use a generated id.")] = "",
    sown_at: Annotated[
        str | None, typer.Option(help="Water contact: `now`, or like 2026-05-04 08:00.")
    ] = None,
    length: Annotated[str | None, typer.Option(help="Stop by itself after this, like 7d.")] = None,
    from_capture: Annotated[
        int | None, typer.Option(help="Begin at this capture of the latest experiment.")
    ] = None,
    design_file: DesignFile = None,
    config: ConfigFile = None,
) -> None:
    """Start an experiment. A running daemon takes its first picture at once."""
    from sproutwatch.config import load_config
    from sproutwatch.experiments.design_sheet import read_design
    from sproutwatch.experiments.lifecycle import start_experiment
    from sproutwatch.results.builder import load_results
    from sproutwatch.store.database import Store
    from sproutwatch.store.frames import list_frames
    from sproutwatch.store.lock import daemon_is_running
    from sproutwatch.util.times import find_zone, format_duration, parse_duration_s, parse_instant_s

    settings, now_s = load_config(config), time.time()
    sown_at_s = None
    if sown_at:
        zone = find_zone(settings.timezone)
        sown_at_s = now_s if sown_at.lower() == "now" else parse_instant_s(sown_at, zone)
    details = {
        "name": name,
        "sown_at_s": sown_at_s,
        "planned_s": length and parse_duration_s(length),
    }
    store = Store(settings.data_dir, create=True)
    stated = design_file and read_design(design_file, find_zone(settings.timezone))
    with store.transaction():  # a design that is refused starts nothing
        experiment = start_experiment(
            store, now_s, settings.capture.interval_s, from_capture, **details
        )
        if stated:
            enter_design(store, load_results(store, experiment), stated)
    if experiment.automatic:
        typer.echo(f"Took over experiment {experiment.id}, which began when the rig saw the seeds.")
        seen_s = list_frames(store, experiment.first_frame, limit=1)[0].stamp.wall_s
        if sown_at_s is not None and sown_at_s - seen_s > settings.capture.interval_s:
            typer.echo(
                f"warning: the seeds were there {format_duration(sown_at_s - seen_s)} before "
                "--sown-at; if they were wet then, mend it with `experiment design --sown-at`",
                err=True,
            )
    else:
        typer.echo(f"Started experiment {experiment.id}.")
    if not daemon_is_running(store.folder):
        typer.echo("warning: the daemon is not running, so no pictures are being taken", err=True)


@app.command()
def stop(config: ConfigFile = None, data: DataDir = None) -> None:
    """End the running experiment. The daemon then writes its last summary."""
    from sproutwatch.experiments.lifecycle import stop_experiment

    typer.echo(f"Stopped experiment {stop_experiment(open_store(config, data)).id}.")


@app.command("list")
def list_all(config: ConfigFile = None, data: DataDir = None) -> None:
    """List the experiments, oldest first."""
    from sproutwatch.cli.output import show_table
    from sproutwatch.store.experiments import list_experiments
    from sproutwatch.store.frames import list_frames, next_frame_id
    from sproutwatch.store.state import Folder
    from sproutwatch.util.times import iso_utc

    store, rows = open_store(config, data), []
    dated = Folder.read(store).dated
    for item in list_experiments(store):
        first = list_frames(store, item.first_frame, item.last_frame, limit=1)
        began = iso_utc(first[0].stamp.wall_s) if first and dated else None
        end = next_frame_id(store) if item.last_frame is None else item.last_frame + 1
        state = "running" if item.running else "ended"
        rows.append((item.id, item.name, state, began, end - item.first_frame))
    show_table(("id", "name", "state", "first picture", "captures"), rows)


for command in (design, criterion, exclude, include, runs):
    app.command()(command)
