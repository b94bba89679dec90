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
    labs: Annotated[
        bool, typer.Option("--labs", help="As other labs photograph: clutter, lids and seedlings.")
    ] = False,
    real_seeds: Annotated[
        list[Path] | None,
        typer.Option(help="A photo of dry seeds to paste. Repeatable; implies --labs."),
    ] = None,
    photos: options.Photos = None,
    without: options.Without = None,
    masks: Annotated[
        bool, typer.Option("--masks", help="Loose dry seeds with masks, for a measuring model.")
    ] = False,
    pool: Annotated[
        Path | None, typer.Option(help="Photos of seeds on a dark ground; a subfolder is a class.")
    ] = None,
    backgrounds: Annotated[Path | None, typer.Option(help="Photos of the empty ground.")] = None,
    ratio: Annotated[
        float | None,
        typer.Option(min=0.05, max=2, help="Least distance over two diagonals. [default: 0.3]"),
    ] = None,
    heaps: Annotated[
        float, typer.Option(min=0, max=1, help="Share of scenes with seeds pushed together.")
    ] = 0,
) -> None:
    """Draw labelled synthetic scenes, as a COCO data set. The options after --masks imply it."""
    from sproutwatch_trainer.datasets.marked_photos import load_marked_photos
    from sproutwatch_trainer.synthetic.cutouts import load_pool
    from sproutwatch_trainer.synthetic.photo_sets import load_backgrounds, write_photos
    from sproutwatch_trainer.synthetic.photos import PAPER_RATIO, Setting
    from sproutwatch_trainer.synthetic.real_seeds import borrow_parts
    from sproutwatch_trainer.synthetic.scene_sets import write_lab_scenes, write_scenes

    if masks or pool or backgrounds or ratio or heaps:
        seeds = load_pool(pool) if pool else []
        grounds = load_backgrounds(backgrounds) if backgrounds else []
        setting = Setting((size, size), ratio or PAPER_RATIO, heaps, seeds, grounds)
        write_photos(out, count, seed, setting)
    elif labs or real_seeds or photos:
        marked = load_marked_photos(photos, without or []) if photos else []
        write_lab_scenes(out, count, size, seed, borrow_parts(real_seeds or [], marked, size))
    else:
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
    folder: options.Reviewed,
    out: Annotated[Path, typer.Option(help="A new folder for the training set.")],
    experiment: options.Experiment = None,
    per_dish: options.PerDish = options.PER_DISH,
) -> None:
    """Turn a finished experiment and its corrections into a model-labelled COCO training set."""
    from sproutwatch.store.database import Store
    from sproutwatch_trainer.datasets.experiments import write_training_set

    pictures = write_training_set(Store(folder), experiment, out, per_dish)
    dishes = len({image["dish"] for image, _ in pictures})
    typer.echo(f"{out}: model-labelled pictures: {len(pictures)}, dishes: {dishes}")
