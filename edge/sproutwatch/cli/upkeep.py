"""`sproutwatch prune`, `backup` and `model`."""

import time
from pathlib import Path
from typing import Annotated

import typer

from sproutwatch.cli.entry import make_app
from sproutwatch.cli.options import ConfigFile, DataDir, open_store
from sproutwatch.errors import SproutwatchError

model_app = make_app("Choose the model that the rig runs.")


def prune(
    older_than: Annotated[
        str | None, typer.Option(help="Pictures older than this, like 30d.")
    ] = None,
    experiment: Annotated[str | None, typer.Option(help="The pictures of this ended one.")] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Delete. Without it, only count.")] = False,
    config: ConfigFile = None,
    data: DataDir = None,
) -> None:
    """Delete old pictures. Results stay, but those frames can no longer be analysed again."""
    from sproutwatch.rig import prune as storage
    from sproutwatch.store.experiments import find_experiment
    from sproutwatch.util.times import parse_duration_s

    if not older_than and not experiment:
        raise SproutwatchError("say which pictures: --older-than, --experiment, or both")
    store = open_store(config, data)
    before_s = time.time() - parse_duration_s(older_than) if older_than else None
    chosen = find_experiment(store, experiment) if experiment else None
    frames = storage.prunable_frames(store, before_s, chosen)
    amount = f"{len(frames)} pictures ({sum(frame.size_bytes for frame in frames) / 1e6:.0f} MB)"
    if yes:
        storage.prune(store, frames)
    typer.echo(f"Deleted {amount}." if yes else f"This would delete {amount}; add --yes to do it.")


def backup(
    target: Annotated[
        Path, typer.Argument(help="A folder; an earlier backup is brought up to date.")
    ],
    config: ConfigFile = None,
    data: DataDir = None,
) -> None:
    """Copy a rig's data consistently, while it runs. The copy is a data folder itself."""
    from sproutwatch.rig.backup import back_up

    copied, problems = back_up(open_store(config, data), target)
    typer.echo(f"Backed up the database and {copied} new pictures to {target}.")
    if problems:
        raise SproutwatchError(f"{len(problems)} pictures could not be copied; {problems[0]}")


@model_app.command()
def install(file: Path, config: ConfigFile = None) -> None:
    """Check a model, and use it from the next frame on."""
    from sproutwatch.config import load_config
    from sproutwatch.rig.installed_models import install_model
    from sproutwatch.store.database import Store

    model_id = install_model(Store(load_config(config).data_dir, create=True), file)
    typer.echo(f"Installed {model_id}. To go back: sproutwatch model revert")


@model_app.command()
def revert(config: ConfigFile = None) -> None:
    """Go back to the model that was in use before."""
    from sproutwatch.rig.installed_models import revert_model

    revert_model(open_store(config, None))
    show(config)


@model_app.command()
def show(config: ConfigFile = None) -> None:
    """Name the model in use."""
    from sproutwatch.rig.installed_models import installed_model
    from sproutwatch.vision.model import Model

    path = installed_model(open_store(config, None))
    typer.echo(f"Using {Model(path, provider='cpu').id} ({path or 'shipped with Sproutwatch'})")
