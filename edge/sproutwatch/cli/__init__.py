"""The `sproutwatch` command. Commands import the library when they run, so that help is quick."""

import typer

from sproutwatch.cli.indices import indices
from sproutwatch.cli.running import run_app

app = typer.Typer(
    help="Time-lapse germination scoring for petri dishes.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.command()(indices)


@app.callback()
def _group() -> None:
    """Without a callback, typer would run a lone command without its name."""


def main() -> None:
    run_app(app)
