"""Commands that train."""

from collections.abc import Callable
from dataclasses import fields
from inspect import Signature, signature
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sproutwatch_trainer.cli import options
from sproutwatch_trainer.training.recipe import PAPER_BACKBONES, Recipe

if TYPE_CHECKING:
    from sproutwatch_trainer.datasets.splitting import Source


def _shared_options(
    *,
    backbone: options.Backbone = None,
    start: options.Start = Recipe.start,
    head_steps: options.HeadSteps = Recipe.head_steps,
    detector_steps: options.DetectorSteps = None,
    look_steps: options.LookSteps = None,
    batch_size: options.BatchSize = Recipe.batch_size,
    window_px: options.Window = None,
    warp: options.Warp = Recipe.warp,
    synthetic_share: options.SyntheticShare = Recipe.synthetic_share,
    validate_every: options.ValidateEvery = Recipe.validate_every,
    validation_pictures: options.ValidationPictures = Recipe.validation_pictures,
    dish_pattern: options.DishPattern = None,
    skip_bad: options.SkipBad = False,
    seed: options.Seed = Recipe.seed,
) -> None:
    """What `fit` and `search` both take."""


def _with_shared_options(command: Callable[..., None]) -> Callable[..., None]:
    """Typer reads a command's options from its signature, so they replace `**shared` there."""
    *own, _ = signature(command).parameters.values()
    shared = signature(_shared_options).parameters.values()
    command.__signature__ = Signature([*own, *shared])  # type: ignore[attr-defined]
    return command


@_with_shared_options
def fit(
    context: typer.Context,
    data: options.Data,
    out: options.Run,
    learning_rate: Annotated[float | None, typer.Option(help="At its peak.")] = None,
    dropout: Annotated[float, typer.Option(min=0, max=0.9)] = Recipe.dropout,
    hold_out: Annotated[
        bool, typer.Option(help="Keep dishes back. Without, the last checkpoint is the best.")
    ] = True,
    **shared: Any,
) -> None:
    """Train a Faster R-CNN, or on masks a Mask R-CNN, and keep the best on validation."""
    recipe = _recipe(context.params)
    from sproutwatch_trainer.datasets.splitting import split_by_dish
    from sproutwatch_trainer.training import loop
    from sproutwatch_trainer.training.distributed import join_process_group

    with join_process_group() as group:
        source = _source(data, shared)
        history = loop.fit(split_by_dish(source, recipe.seed, hold_out), recipe, out, group)
    if group.is_main:
        typer.echo(f"{out / loop.BEST}: {history.verdict()}")


@_with_shared_options
def search(
    context: typer.Context,
    data: options.Data,
    out: options.Run,
    trials: options.Trials = 8,
    **shared: Any,
) -> None:
    """Try learning rates and dropouts at random, and keep the best on validation."""
    recipe = _recipe(context.params)
    from sproutwatch_trainer.datasets.splitting import split_by_dish
    from sproutwatch_trainer.training import loop
    from sproutwatch_trainer.training import search as searching
    from sproutwatch_trainer.training.distributed import join_process_group

    with join_process_group() as group:
        source = _source(data, shared)
        best = searching.search(split_by_dish(source, recipe.seed), recipe, out, group, trials)
    if group.is_main:
        typer.echo(
            f"{out / loop.BEST}: trial {best.trial}, learning rate {best.learning_rate:.2g}, "
            f"dropout {best.dropout:.2f}, validation mAP50 {100 * best.validation_map50:.1f}"
        )


def paper(
    context: typer.Context,
    data: options.Data,
    out: options.Run,
    trials: options.Trials = 8,
    backbones: Annotated[
        list[str] | None, typer.Option("--backbone", help="Repeatable. [default: the paper's four]")
    ] = None,
    start: options.Start = Recipe.start,
    head_steps: options.HeadSteps = 300,
    detector_steps: options.DetectorSteps = None,
    batch_size: options.BatchSize = Recipe.batch_size,
    window_px: options.Window = None,
    validate_every: options.ValidateEvery = 1000,
    validation_pictures: options.ValidationPictures = 1000,
    skip_bad: options.SkipBad = False,
    seed: options.Seed = Recipe.seed,
) -> None:
    """Repeat Genze et al. (2020) on their data set: search, export and test, for each species."""
    backbones = backbones or list(PAPER_BACKBONES)
    recipe = _recipe(context.params | {"backbone": backbones[0]})
    from sproutwatch_trainer.datasets.splitting import Source
    from sproutwatch_trainer.training.distributed import join_process_group
    from sproutwatch_trainer.training.paper import repeat_paper

    with join_process_group() as group:
        source = Source(folders=data, skip_bad=skip_bad)
        rows = repeat_paper(source, backbones, recipe, out, group, trials)
    for row in rows if group.is_main else []:
        typer.echo(
            f"{row['species']}, {row['backbone']}: mAP50 {100 * row['validation_map50']:.1f} "
            f"on validation, {100 * row['test_map50']:.1f} on test"
        )


def _source(data: options.Data, shared: dict[str, Any]) -> "Source":
    from sproutwatch_trainer.datasets.splitting import Source

    return Source(folders=data, dish_pattern=shared["dish_pattern"], skip_bad=shared["skip_bad"])


def _recipe(given: dict[str, Any]) -> Recipe:
    """From the options that are named after a recipe's fields."""
    return Recipe(**{one.name: given[one.name] for one in fields(Recipe) if one.name in given})
