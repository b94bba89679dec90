"""The `sproutwatch-train` command."""

import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from sproutwatch.cli.running import run_app

app = typer.Typer(
    help="Train and export models for Sproutwatch.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


@app.command()
def synth(
    out: Path,
    count: Annotated[int, typer.Option(min=1)] = 1000,
    size: Annotated[int, typer.Option(min=128, max=2048, help="Side of a scene, in px.")] = 256,
    seed: Annotated[int, typer.Option(min=0)] = 0,
) -> None:
    """Draw labelled synthetic scenes, as a COCO data set."""
    from sproutwatch_trainer.datasets.synth import write_scenes

    write_scenes(out, count, size, seed)


@app.command()
def fit(
    data: Path,
    out: Annotated[Path, typer.Option()],
    head_steps: int = 60,
    detector_steps: int = 1200,
    look_steps: int = 3000,
) -> None:
    """Train a Faster R-CNN from pretrained weights."""
    from sproutwatch_trainer.datasets.loading import load_samples
    from sproutwatch_trainer.training.loop import Recipe, Stage
    from sproutwatch_trainer.training.loop import fit as run

    def show(stage: Stage, step: int, losses: dict[str, float]) -> None:
        typer.echo(f"{stage.part} {step} " + " ".join(f"{k}={v:.3f}" for k, v in losses.items()))

    stages = (
        Stage("heads", head_steps, 2e-3),
        Stage("detector", detector_steps, 2e-3),
        Stage("look", look_steps, 1.5e-3),
    )
    run(load_samples(data), Recipe(stages), out, show)


@app.command()
def export(checkpoint: Path, out: Annotated[Path, typer.Option()], name: str = "custom") -> None:
    """Write a checkpoint as ONNX, once both give the same detections."""
    from sproutwatch_trainer.export import export_model

    export_model(checkpoint, out, name)


def main() -> None:
    if not all(find_spec(name) for name in ("torch", "torchvision", "timm", "onnx")):
        sys.exit("error: the trainer needs its extra; in the checkout, run: pip install '.[train]'")
    run_app(app)
