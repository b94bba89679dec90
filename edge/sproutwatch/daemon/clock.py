"""Where the daemon gets the time."""

import ctypes
import time
from pathlib import Path
from typing import Protocol

from sproutwatch.util.times import Stamp

_TIME_ERROR = 5
_TIMEX_BYTES = 256


class Clock(Protocol):
    def now(self) -> Stamp: ...


class SystemClock:
    """Linux's clocks. The monotonic one counts from boot, and goes on through a suspend."""

    def __init__(self) -> None:
        self._boot_id = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        self._libc = ctypes.CDLL(None)

    def now(self) -> Stamp:
        # With no mode set this only reads the kernel's state, whichever service disciplines it.
        state = self._libc.adjtimex(ctypes.create_string_buffer(_TIMEX_BYTES))
        monotonic_s = time.clock_gettime(time.CLOCK_BOOTTIME)
        return Stamp(time.time(), monotonic_s, self._boot_id, synced=0 <= state < _TIME_ERROR)
