"""Telling systemd how the service is doing. Outside systemd this does nothing."""

import os
import socket
from contextlib import suppress


def notify(state: str) -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel, suppress(OSError):
            channel.settimeout(1)
            # A leading @ stands for Linux's abstract namespace.
            channel.sendto(state.encode(), "\0" + address[1:] if address[0] == "@" else address)


def watchdog_period_s() -> float:
    return int(os.environ.get("WATCHDOG_USEC", 30_000_000)) / 1e6 / 3
