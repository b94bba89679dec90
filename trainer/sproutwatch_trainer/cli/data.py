"""Commands that make and check data sets."""

from pathlib import Path
from typing import Annotated

import typer

from sproutwatch.errors import SproutwatchError
from sproutwatch_trainer.cli import options


def synth(
    out: Path,
    count: Annotated[int, typer.Option(min=1)] = 1000,
    size: Annotated[int, typer.Option(min=128, max=2048, help="Side of a scene, in px.")] = 256,
    seed: options.Seed = 0,
) -> None:
    """Draw labelled synthetic scenes, as a COCO data set."""
    from sproutwatch_trainer.datasets.synth import write_scenes

    write_scenes(out, count, size, seed)
    typer.echo(f"wrote {count} scenes to {out}")


def check(data: options.Data, dish_pattern: options.DishPattern = None) -> None:
    """Name every bad file and box, and show which pictures count as one dish."""
    from collections import Counter

    from sproutwatch_trainer.datasets.loading import inspect_folders

    findings = inspect_folders(data, dish_pattern)
    dishes = Counter(sample.dish for sample in findings.samples if not sample.synthetic)
    for dish, pictures in sorted(dishes.items()):
        typer.echo(f"dish {dish}: {pictures}")
    typer.echo("\n".join([findings.summary(), *findings.faults]))
    if findings.faults:
        raise SproutwatchError(f"bad pictures: {len(findings.faults)}")


def label(
    folder: Annotated[Path, typer.Argument(help="A rig's data folder, or what `analyze` wrote.")],
    out: Annotated[Path, typer.Option(help="A new folder for the training set.")],
    experiment: Annotated[str | None, typer.Option(help="Id or name. [default: latest]")] = None,
    per_dish: Annotated[int, typer.Option(min=1, help="Most pictures of one dish.")] = 24,
) -> None:
    """Turn a finished experiment and its corrections into a model-labelled COCO training set."""
    from sproutwatch.store.database import Store
    from sproutwatch_trainer.datasets.experiments import write_training_set

    pictures = write_training_set(Store(folder), experiment, out, per_dish)
    dishes = len({image["dish"] for image, _ in pictures})
    typer.echo(f"{out}: model-labelled pictures: {len(pictures)}, dishes: {dishes}")
