"""The `sproutwatch` command. Commands import the library when they run, so that help is quick."""

import typer

from sproutwatch.cli.running import run_app

app = typer.Typer(
    help="Time-lapse germination scoring for petri dishes.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


def main() -> None:
    run_app(app)
