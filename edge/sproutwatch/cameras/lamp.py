"""A lamp that is on only for the capture, since light affects germination."""

import select
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from sproutwatch.cameras.child import last_line
from sproutwatch.cameras.hardware import SCRIPTS
from sproutwatch.config import Config

_ANSWER_S = 15
# Measuring the exposure takes several pictures.
_MAX_TIMEOUTS = 4


@contextmanager
def lamp_lit(config: Config) -> Iterator[str | None]:
    """Light the lamp. It yields why that failed, if it did: a dim picture is better than none."""
    if config.capture.lamp_gpio is None:
        yield None
        return
    arguments = (
        config.capture.lamp_gpio,
        int(config.capture.lamp_active_high),
        config.camera.timeout_s * _MAX_TIMEOUTS,
    )
    command = [config.camera.python, str(SCRIPTS / "lamp_on.py"), *map(str, arguments)]
    try:
        pipe = subprocess.PIPE
        child = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe)
    except OSError as error:
        yield f"the lamp needs {command[0]}: {error.strerror}"
        return
    assert child.stdout is not None
    try:
        lit = select.select([child.stdout], [], [], _ANSWER_S)[0] and child.stdout.readline()
        yield None if lit else f"the lamp failed: {_finish(child) or 'no answer'}"
    finally:
        if child.returncode is None:
            _finish(child)


def _finish(child: subprocess.Popen) -> str:
    with suppress(subprocess.TimeoutExpired):
        return last_line(child.communicate(timeout=_ANSWER_S)[1])
    child.kill()
    return ""
