"""Durations and instants as people type them. Instants are stored as UTC seconds."""

import re
from datetime import datetime, timezone, tzinfo
from typing import NamedTuple
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from sproutwatch.errors import SproutwatchError

HOUR_S = 3600.0
_UNIT_S = {"s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}


class Stamp(NamedTuple):
    """One reading of the clocks. Within a boot, only `monotonic_s` can be trusted not to jump."""

    wall_s: float
    monotonic_s: float
    boot_id: str
    synced: bool

    def since(self, earlier: "Stamp") -> float:
        if self.boot_id == earlier.boot_id:
            return self.monotonic_s - earlier.monotonic_s
        return self.wall_s - earlier.wall_s


def parse_duration_s(text: str) -> float:
    """Seconds in `30m`, `1.5h`, `2 d` or `45s`. A bare number is refused as ambiguous."""
    match = re.fullmatch(r"(\d+(?:\.\d+)?) *(s|min|m|h|d)", text.strip().lower())
    if not match or float(match[1]) == 0:
        raise SproutwatchError(f"{text!r} is not a duration; write one like 30m, 6h or 2d")
    return float(match[1]) * _UNIT_S[match[2]]


def format_duration(duration_s: float) -> str:
    unit = "h" if duration_s >= HOUR_S else "m" if duration_s >= 60 else "s"
    return f"{duration_s / _UNIT_S[unit]:.4g}{unit}"


def format_hours(hours: float) -> str:
    """A picture from just before water contact is at 0.0, not -0.0."""
    return f"{round(hours, 1) + 0.0:.1f}"


def find_zone(name: str | None) -> tzinfo:
    """The named IANA zone, or this computer's."""
    if name is None:
        from tzlocal import get_localzone

        return get_localzone()
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise SproutwatchError(
            f"unknown time zone {name!r}; write one like Europe/Berlin or UTC"
        ) from None


def parse_instant_s(text: str, zone: tzinfo) -> float:
    """UTC seconds of a year-first date and time; one without an offset is read in `zone`."""
    iso = re.sub(r"^(\d{4})[/.](\d\d)[/.](\d\d)", r"\1-\2-\3", text.strip().upper())
    try:
        moment = datetime.fromisoformat(iso.replace("Z", "+00:00"))
    except ValueError:
        moment = None
    if moment is None or len(iso) <= len("2026-05-04"):
        raise SproutwatchError(
            f"{text!r} is not a date and time; write it year first, like 2026-05-04 08:00"
        )
    return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).timestamp()


def iso_utc(instant_s: float) -> str:
    return datetime.fromtimestamp(instant_s, timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")
