"""How a command is set up, and how it ends when something is wrong."""

import sqlite3
import sys

import typer

from sproutwatch.errors import SproutwatchError


def make_app(summary: str) -> typer.Typer:
    # Plain help, because drawing it with rich takes longer than everything else in `--help`.
    return typer.Typer(
        help=summary,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )


def run_app(app: typer.Typer) -> None:
    """Run `app`; a problem that the user can mend becomes one line and exit status 1."""
    try:
        app()
    except SproutwatchError as error:
        sys.exit(f"error: {error}")
    except sqlite3.DatabaseError as error:
        sys.exit(f"error: the database cannot be used: {error}")
    except OSError as error:
        sys.exit(
            f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}"
        )
