"""`sproutwatch pull`: every rig's results, with only the broker's address."""

import time
from pathlib import Path
from typing import Annotated

import typer

from sproutwatch.cli.options import Broker, ConfigFile, broker_settings
from sproutwatch.errors import SproutwatchError


def pull(
    out: Annotated[Path, typer.Option(help="Folder for the summaries.")] = Path("summaries"),
    broker: Broker = None,
    check: Annotated[
        bool, typer.Option("--check", help="Exit with status 1 if a rig is stale or offline.")
    ] = False,
    config: ConfigFile = None,
) -> None:
    """Fetch the summaries of all rigs into a folder and one table. Safe to repeat."""
    from sproutwatch.cli.output import show_table, warn
    from sproutwatch.mqtt.clients.pull import RIG_COLUMNS, Pull

    pulled = Pull(out)
    pulled.fetch(broker_settings(config, broker))
    rigs = pulled.write_tables(time.time())
    warn(pulled.warnings)
    if not rigs:
        raise SproutwatchError("the broker knows no rig, or does not let this user read any")
    show_table([column.replace("_", " ") for column in RIG_COLUMNS], rigs)
    typer.echo(f"All dishes are in {out / 'dishes.csv'}")
    if check and (
        ailing := [f"{name} is {state}" for name, state, *_ in rigs if state != "online"]
    ):
        raise SproutwatchError(", ".join(ailing))
