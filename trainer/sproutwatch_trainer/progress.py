"""Telling the user how far a long job has come. Under torchrun only the first process speaks."""

import os
import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


def say(text: str) -> None:
    if _is_first_process():
        tqdm.write(text, file=sys.stderr)


def tracked(items: Iterable | None, what: str, **options: Any) -> tqdm:
    """A bar with the time left. It is redrawn seldom in a log file, and never for a quick job."""
    every_s = 0.2 if sys.stderr.isatty() else 15
    return tqdm(
        items,
        what,
        mininterval=every_s,
        maxinterval=2 * every_s,
        delay=1,
        smoothing=0.05,
        leave=False,
        disable=not _is_first_process(),
        **options,
    )


def _is_first_process() -> bool:
    return os.environ.get("RANK", "0") == "0"
