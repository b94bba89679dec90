"""A job that is tried again for ever, and that says so when it fails."""

import logging
import sqlite3
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from sproutwatch.daemon.context import Context
from sproutwatch.errors import SproutwatchError
from sproutwatch.flags import AlertKind

log = logging.getLogger(__name__)

_MAX_RETRY_S = 60


class Worker:
    """Runs a `step`, which returns whether it did anything, and has hung after `max_step_s`."""

    def __init__(
        self, name: str, context: Context, step: Callable[[], object], max_step_s: float
    ) -> None:
        self.name, self._context, self._step, self._max_step_s = name, context, step, max_step_s
        self.wake = threading.Event()
        self._stepped_s = time.monotonic()
        self._failures = 0
        self._may_have_alert = True

    @property
    def hung(self) -> bool:
        return time.monotonic() - self._stepped_s > self._max_step_s + _MAX_RETRY_S

    def run(self, stopping: threading.Event, idle_s: float) -> None:
        while not stopping.is_set():
            self.wake.clear()
            if not self.step_once():
                self.wake.wait(min(idle_s * 2 ** min(self._failures, 12), _MAX_RETRY_S))

    def step_once(self) -> bool:
        try:
            busy = bool(self._step())
            if self._may_have_alert:
                self._context.set_alerts(self.name, {})
            self._failures, self._may_have_alert = 0, False
        except Exception as error:
            busy = False
            self._report(error)
        self._stepped_s = time.monotonic()
        return busy

    def _report(self, error: Exception) -> None:
        self._failures, self._may_have_alert = self._failures + 1, True
        if self._failures == 1:
            expected = isinstance(error, SproutwatchError | OSError | sqlite3.Error)
            log.error("%s failed: %s", self.name, error, exc_info=not expected)
        message = f"{self.name.capitalize()} fails, and is tried again: {str(error)[:300]}"
        with suppress(sqlite3.Error):  # the database may be what is failing
            self._context.set_alerts(self.name, {AlertKind(f"{self.name}_failed"): message})
