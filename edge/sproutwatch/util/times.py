"""Durations and instants as people type them. Instants are stored as UTC seconds."""

import re
from collections.abc import Iterable
from datetime import datetime, timezone, tzinfo
from itertools import pairwise
from statistics import median_low
from typing import NamedTuple
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from sproutwatch.errors import SproutwatchError

HOUR_S = 3600.0
_UNIT_S = {"s": 1, "min": 60, "h": 3600, "d": 86400}
UNIT_H = {unit: unit_s / HOUR_S for unit, unit_s in _UNIT_S.items()}
UNIT_WORDS = {
    **dict.fromkeys(["s", "sec", "seconds"], "s"),
    **dict.fromkeys(["m", "min", "mins", "minute", "minutes"], "min"),
    **dict.fromkeys(["h", "hr", "hrs", "hour", "hours"], "h"),
    **dict.fromkeys(["d", "day", "days"], "d"),
}
# R's read.csv puts an X before a header that starts with a digit.
_TIME = re.compile(r"x?([a-z]*)(?:[ _\-.]*?)(\d{1,9}(?:[.,]\d+)?)[ _.]*\(?([a-z]*)\)?")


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
    """Seconds in `30m`, `1.5h`, `2 days` or `45s`. A bare number is refused as ambiguous."""
    time = parse_time(text)
    if time is None or time.unit is None or time.value == 0:
        raise SproutwatchError(f"{text!r} is not a duration; write one like 30m, 6h or 2d")
    return time.value * _UNIT_S[time.unit]


def format_duration(duration_s: float) -> str:
    unit = "h" if duration_s >= HOUR_S else "min" if duration_s >= 60 else "s"
    return f"{duration_s / _UNIT_S[unit]:.4g}{unit[0]}"


def format_hours(hours: float) -> str:
    """Hours to one decimal. A picture from just before water contact is at 0.0, not -0.0."""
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


class Time(NamedTuple):
    value: float
    unit: str | None


def parse_time(text: str) -> Time | None:
    """A time such as `12h` or `Day3`, or None. A bare number has no unit, and none is guessed."""
    match = _TIME.fullmatch(text.strip().lower())
    if not match or not text.strip()[0].isalnum():
        return None
    word = match[1] + match[3]
    # M1 and S1 are generations of plants far more often than a minute and a second.
    if (word and word not in UNIT_WORDS) or (match[1] and match[3]) or match[1] in ("m", "s"):
        return None
    return Time(float(match[2].replace(",", ".")), UNIT_WORDS.get(word))


def option_time(option: str, text: str, unit: str | None) -> float:
    """An option's duration in `unit`. It has a unit exactly when the table has one."""
    time = parse_time(text)
    if time is None or time.value == 0 or (unit and not time.unit):
        raise SproutwatchError(f"{option} {text} is not a duration; write one like 12h or 2d")
    return time.value * unit_ratio(time.unit, unit, f"{option} {text}")


def unit_ratio(source: str | None, target: str | None, needed_for: str) -> float:
    if source == target:
        return 1.0
    if source is None or target is None:
        raise SproutwatchError(
            f"{needed_for} needs to know whether the table's times are hours or days; "
            "pass --table-unit h or d, or write them like 12h or Day1"
        )
    return UNIT_H[source] / UNIT_H[target]


def usual_step(times: Iterable[float]) -> float | None:
    """The usual step between rising times. As the lower median, it is one that occurred."""
    steps = [later - earlier for earlier, later in pairwise(times)]
    return float(median_low(steps)) if steps else None


def round_interval_s(step_s: float) -> float:
    """The interval that was meant: a longer one is a whole number of minutes."""
    return round(step_s / 60) * 60 if step_s >= 120 else step_s
