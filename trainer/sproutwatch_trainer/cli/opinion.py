"""Commands that train and export the second opinion."""

from pathlib import Path
from typing import Annotated

import typer

from sproutwatch_trainer.cli import options


def fit_opinion(
    scenes: Annotated[list[Path], typer.Argument(help="Folders that `synth` wrote.")],
    out: options.Run,
    start: Annotated[
        Path | None, typer.Option("--from", help="An earlier run's folder. [default: DINOv2]")
    ] = None,
    photos: options.Photos = None,
    without: options.Without = None,
    model: Annotated[
        Path | None, typer.Option(help="The detector whose false finds teach. [default: shipped]")
    ] = None,
    steps: Annotated[int, typer.Option(min=1, help="Of 32 close-ups each.")] = 3400,
    learning_rate: Annotated[float, typer.Option(min=0, max=0.01, help="At its peak.")] = 1e-4,
    seed: options.Seed = 0,
) -> None:
    """Teach a large pretrained network whether a find is a seed, and whether it has germinated."""
    from sproutwatch.vision.model import Model
    from sproutwatch_trainer.datasets.loading import load_samples
    from sproutwatch_trainer.datasets.marked_photos import load_marked_photos
    from sproutwatch_trainer.opinion import training
    from sproutwatch_trainer.opinion.real_finds import real_finds
    from sproutwatch_trainer.training.distributed import join_process_group

    recipe = training.OpinionRecipe(steps, learning_rate, seed=seed)
    marked = load_marked_photos(photos, without or []) if photos else []
    samples = load_samples(scenes)
    real = real_finds(marked, samples, Model(model, threads=1)) if marked else []
    with join_process_group() as group:
        checkpoint = start and start / training.CHECKPOINT
        typer.echo(training.fit_opinion(samples, real, recipe, checkpoint, out, group))


def export_opinion(
    run: Annotated[Path, typer.Argument(help="What `fit-opinion` wrote.")],
    out: Annotated[Path, typer.Option(help="The ONNX file.")],
) -> None:
    """Write the second opinion as int8 ONNX, once that gives nearly the same answers."""
    from sproutwatch_trainer.opinion import export, training

    error = export.export_opinion(run / training.CHECKPOINT, out)
    typer.echo(f"{out}: {out.stat().st_size / 1e6:.1f} MB, log-odds within {error:.2f} on average")
