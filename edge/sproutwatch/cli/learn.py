"""`sproutwatch learn`: improving the other calls from the verdicts given in review."""

from pathlib import Path
from typing import Annotated

import typer

from sproutwatch.cli.entry import make_app
from sproutwatch.cli.options import ConfigFile, DataDir, ExperimentKey, open_store

app = make_app("Learn from the verdicts given in review, and improve the other calls.")
app.info.no_args_is_help = False

LessonId = Annotated[str | None, typer.Option("--lesson", help="An id. Default: the latest.")]


@app.callback(invoke_without_command=True)
def learn(
    context: typer.Context,
    experiment: ExperimentKey = None,
    config: ConfigFile = None,
    data: DataDir = None,
) -> None:
    if command := context.invoked_subcommand:
        if experiment or config or data:
            raise typer.BadParameter(f"give the options after `learn {command}`")
        return
    from sproutwatch.cli.design import refresh_outputs
    from sproutwatch.cli.output import show_results, task_bar
    from sproutwatch.learning import learn as library
    from sproutwatch.store.experiments import find_experiment

    store = open_store(config, data)
    chosen = find_experiment(store, experiment)
    with task_bar() as progress:
        outcomes = library.learn(store, chosen, progress=progress)
    for outcome in outcomes:
        typer.echo("\n  ".join(outcome.lines))
    if any(outcome.lesson for outcome in outcomes):
        show_results(refresh_outputs(store, chosen.id))
        typer.echo("To go back: sproutwatch learn undo")


@app.command("list")
def list_lessons(config: ConfigFile = None, data: DataDir = None) -> None:
    """List the lessons, and say which are in force."""
    from sproutwatch.cli.output import show_table
    from sproutwatch.learning.keeping import describe_lessons

    header = ("lesson", "species", "learnt in", "verdicts", "wrong before", "after", "in force")
    if rows := describe_lessons(open_store(config, data)):
        show_table(header, rows)
    else:
        typer.echo("There is no lesson. Review some seeds, then run `sproutwatch learn`.")


@app.command()
def undo(lesson: LessonId = None, config: ConfigFile = None, data: DataDir = None) -> None:
    """Take a lesson back, in every experiment that uses it. The verdicts stay."""
    from sproutwatch.cli.design import refresh_outputs
    from sproutwatch.learning.keeping import undo_lesson

    store = open_store(config, data)
    undone = undo_lesson(store, lesson)
    if undone.experiment:
        refresh_outputs(store, undone.experiment)
    typer.echo(f"Undid {undone.lesson.id}.")


@app.command()
def save(
    file: Path, lesson: LessonId = None, config: ConfigFile = None, data: DataDir = None
) -> None:
    """Write a lesson to a file, for `learn use` in another folder or on another rig."""
    from sproutwatch.learning.keeping import find_lesson, write_lesson_file

    kept = find_lesson(open_store(config, data), lesson)
    write_lesson_file(file, kept.lesson)
    typer.echo(f"Wrote {kept.lesson.id} to {file}")


@app.command()
def use(
    file: Path,
    species: Annotated[
        str | None, typer.Option(help="As the design here names it. Default: as the lesson does.")
    ] = None,
    config: ConfigFile = None,
    data: DataDir = None,
) -> None:
    """Use a lesson that `learn save` wrote."""
    from functools import cache

    from sproutwatch.cli.design import refresh_outputs
    from sproutwatch.cli.output import show_results, task_bar
    from sproutwatch.learning.keeping import adopt_lesson, read_lesson_file
    from sproutwatch.results.lessons import describe_species
    from sproutwatch.vision.opinion import SecondOpinion

    lesson, store = read_lesson_file(file), open_store(config, data)
    with task_bar() as progress:
        kept = adopt_lesson(store, lesson, species, cache(SecondOpinion), progress)
    if kept.experiment:
        show_results(refresh_outputs(store, kept.experiment))
    typer.echo(
        f"Using {lesson.id} for {describe_species(kept.species)}. It has not been tried on "
        "verdicts given here. To go back: sproutwatch learn undo"
    )
