"""`sproutwatch reanalyse` and `experiment runs`: the same pictures under another model."""

from typing import Annotated

import typer

from sproutwatch.cli.options import ConfigFile, DataDir, ExperimentKey, ModelFile, open_store
from sproutwatch.experiment import parse_grid


def reanalyse(
    model: ModelFile = None,
    use: Annotated[
        bool, typer.Option("--use", help="Make the new run the experiment's result.")
    ] = False,
    grid: Annotated[
        str | None, typer.Option(help="Columns x rows, if the pictures had a wrong grid set.")
    ] = None,
    experiment: ExperimentKey = None,
    config: ConfigFile = None,
    data: DataDir = None,
) -> None:
    """Analyse a stored experiment again, as a new run. Earlier runs are kept."""
    from sproutwatch.analysis import reanalyse as library
    from sproutwatch.cli.output import progress_bar, show_results
    from sproutwatch.results.builder import load_results
    from sproutwatch.store.experiments import find_experiment
    from sproutwatch.vision.model import Model

    store, detector = open_store(config, data), Model(model, threads=1)
    chosen, columns_rows = find_experiment(store, experiment), parse_grid(grid) if grid else None
    if use:
        library.check_can_switch(chosen)
    with progress_bar("Analysing", len(library.pending_frames(store, chosen, detector)[1])) as step:
        run = library.reanalyse(store, chosen, detector, step, columns_rows)
    show_results(load_results(store, chosen, run.number))
    runs(run.number if use else None, chosen.id, config, data)


def runs(
    use: Annotated[int | None, typer.Option(help="Make this run the experiment's result.")] = None,
    experiment: ExperimentKey = None,
    config: ConfigFile = None,
    data: DataDir = None,
) -> None:
    """List an experiment's analysis runs, or choose the one that counts."""
    from sproutwatch.analysis.reanalyse import choose_run
    from sproutwatch.cli.design import refresh_outputs
    from sproutwatch.cli.output import show_table
    from sproutwatch.store.detections import list_runs
    from sproutwatch.store.experiments import find_experiment

    store = open_store(config, data)
    chosen = find_experiment(store, experiment)
    if use is not None:
        choose_run(store, chosen, use)
        refresh_outputs(store, chosen.id)
    current = chosen.run if use is None else use
    show_table(
        ("run", "model", "software", "pictures", "unusable", ""),
        (
            (*run[:5], "in use" if run.number == current else "" if run.complete else "unfinished")
            for run in list_runs(store, chosen)
        ),
    )
