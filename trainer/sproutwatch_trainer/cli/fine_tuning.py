"""The command that goes from a reviewed folder to a better model."""

import re

import typer

from sproutwatch.errors import SproutwatchError
from sproutwatch_trainer.cli import options
from sproutwatch_trainer.training.recipe import Recipe


def fine_tune(
    folder: options.Reviewed,
    out: options.Run,
    name: options.ModelName = "custom",
    experiment: options.Experiment = None,
    per_dish: options.PerDish = options.PER_DISH,
    head_steps: options.HeadSteps = Recipe.head_steps,
    detector_steps: options.DetectorSteps = None,
    look_steps: options.LookSteps = None,
    batch_size: options.BatchSize = Recipe.batch_size,
    seed: options.Seed = Recipe.seed,
) -> None:
    """Fine-tune the shipped model on a reviewed experiment, and say whether it is now better."""
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise SproutwatchError("--name also names the file: use letters, digits, dots and dashes")
    recipe = Recipe(
        start="shipped",
        head_steps=head_steps,
        detector_steps=detector_steps,
        look_steps=look_steps,
        batch_size=batch_size,
        seed=seed,
    )
    from sproutwatch.store.database import Store
    from sproutwatch.store.experiments import find_experiment
    from sproutwatch_trainer.training import fine_tuning
    from sproutwatch_trainer.training.distributed import join_process_group

    store = Store(folder)
    chosen = find_experiment(store, experiment)
    with join_process_group() as group:
        if group.size > 1:
            raise SproutwatchError("fine-tune runs in one process; under torchrun, use `fit`")
        tuned = fine_tuning.fine_tune(store, chosen, out, name, per_dish, recipe, group)
    typer.echo("\n".join(tuned.account()))
