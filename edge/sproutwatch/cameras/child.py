"""Camera calls can hang for ever, even in the kernel, so each runs in a process of its own."""

import os
import signal
import subprocess
import tempfile
from contextlib import suppress

from sproutwatch.cameras.protocol import CameraError
from sproutwatch.util.child import last_line

_GRACE_S = 3


def run_child(command: list[str], timeout_s: float, what: str = "the camera") -> str:
    """The last line that the command printed. It never waits much longer than `timeout_s`."""
    # Files rather than pipes: a process that cannot be killed would hold a pipe open.
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as errors:
        try:
            child = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=out, stderr=errors, start_new_session=True
            )
        except OSError as error:
            raise CameraError(f"{what} needs {command[0]}: {error.strerror}") from None
        try:
            child.wait(timeout_s)
        except subprocess.TimeoutExpired:
            _end(child)
            raise CameraError(
                f"{what} did not answer within {timeout_s:g} s; check its cable"
            ) from None
        out.seek(0)
        errors.seek(0)
        if child.returncode:
            raise CameraError(
                f"{what} failed: {last_line(errors.read()) or f'status {child.returncode}'}"
            )
        return last_line(out.read())


def _end(child: subprocess.Popen) -> None:
    # Ask first: a Jetson's camera service may need a restart after an unclean exit.
    for request in (signal.SIGINT, signal.SIGKILL):
        with suppress(ProcessLookupError):
            os.killpg(child.pid, request)
        with suppress(subprocess.TimeoutExpired):
            child.wait(_GRACE_S)
