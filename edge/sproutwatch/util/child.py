"""Running heavy work in a short-lived process, which gives its memory back when it ends."""

import subprocess
import sys

from sproutwatch.errors import SproutwatchError

_MAX_LINE_CHARACTERS = 300


def run_module(module: str, *arguments: str, timeout_s: float, given: bytes = b"") -> None:
    """Run `python -m module` with `given` on its input. A failure is raised as its last line."""
    command = [sys.executable, "-m", module, *arguments]
    child = subprocess.run(command, input=given, capture_output=True, timeout=timeout_s)
    if child.returncode:
        cause = last_line(child.stderr) or f"it ended with status {child.returncode}"
        raise SproutwatchError(cause)


def last_line(output: bytes) -> str:
    """The line of a program's output that says how it ended."""
    lines = output.decode(errors="replace").strip().splitlines() or [""]
    # GStreamer says what went wrong first, and then describes its own shutdown.
    errors = (line for line in lines if line.startswith("ERROR:"))
    return next(errors, lines[-1])[:_MAX_LINE_CHARACTERS]
