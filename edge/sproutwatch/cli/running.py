"""How a command ends when something is wrong."""

import sys

import typer

from sproutwatch.errors import SproutwatchError


def run_app(app: typer.Typer) -> None:
    """Run `app`; a problem that the user can mend becomes one line and exit status 1."""
    try:
        app()
    except SproutwatchError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        sys.exit(
            f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}"
        )
