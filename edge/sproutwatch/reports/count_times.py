"""The times in a table of counts (`1`, `Day01`, `12h`) and their units."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sproutwatch.errors import SproutwatchError

UNIT_H = {"min": 1 / 60, "h": 1.0, "d": 24.0}
_UNIT_WORDS = {
    **dict.fromkeys(["m", "min", "mins", "minute", "minutes"], "min"),
    **dict.fromkeys(["h", "hr", "hrs", "hour", "hours"], "h"),
    **dict.fromkeys(["d", "day", "days"], "d"),
}
# R's read.csv puts an X before a header that starts with a digit.
_TIME = re.compile(r"x?([a-z]*)(?:[ _\-.]*?)(\d{1,9}(?:[.,]\d+)?)[ _.]*\(?([a-z]*)\)?")
_TIME_COLUMN = re.compile(r"(time)?[ _.]*[(\[]?([a-z]*)[)\]]?")
_MENTIONS_TIME = re.compile(r"(day|hour|week)s?[\W_]*\d|\d[ _]*(h|d|days?|hours?|weeks?)\b")


class Time(NamedTuple):
    value: float
    unit: str | None


def parse_time(text: str) -> Time | None:
    """None for text that is not a time. A bare number has no unit, and none is guessed."""
    match = _TIME.fullmatch(text.strip().lower())
    if not match or not text.strip()[0].isalnum():
        return None
    word = match[1] + match[3]
    # M1 is a mutant generation far more often than a minute.
    if (word and word not in _UNIT_WORDS) or (match[1] and match[3]) or match[1] == "m":
        return None
    return Time(float(match[2].replace(",", ".")), _UNIT_WORDS.get(word))


def mentions_time(header: str) -> bool:
    return bool(_MENTIONS_TIME.search(header.lower()))


def is_time_column(header: str) -> bool:
    """Whether this heads the times of a long table: `time`, `Day`, `time_h`, `Time (days)`."""
    return header.lower() == "time" or column_unit(header) is not None


def column_unit(header: str) -> str | None:
    match = _TIME_COLUMN.fullmatch(header.lower())
    return _UNIT_WORDS.get(match[2]) if match and (match[1] or len(match[2]) > 2) else None


def in_one_unit(times: Sequence[Time], bare_unit: str | None) -> tuple[np.ndarray, str | None]:
    """The times in days if all are, else in hours; as they stand if none has a unit."""
    units = {time.unit or bare_unit for time in times if time.value or time.unit} or {bare_unit}
    if units == {None}:
        return np.array([time.value for time in times]), None
    if None in units:
        raise SproutwatchError(
            "some times have a unit and some do not; give each one, or pass --table-unit h or d"
        )
    unit = "d" if units == {"d"} else "h"
    scales = [UNIT_H[time.unit or bare_unit or unit] / UNIT_H[unit] for time in times]
    return np.round(np.array([time.value for time in times]) * scales, 12), unit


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
