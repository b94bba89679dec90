"""The times in a table of counts (`1`, `Day01`, `12h`) and their units."""

import re
from collections.abc import Sequence

import numpy as np

from sproutwatch.errors import SproutwatchError
from sproutwatch.util.times import (
    UNIT_H,
    UNIT_WORDS,
    Time,
)

_TIME_COLUMN = re.compile(r"(time)?[ _.]*[(\[]?([a-z]*)[)\]]?")
_MENTIONS_TIME = re.compile(r"(day|hour|week)s?[\W_]*\d|\d[ _]*(h|d|days?|hours?|weeks?)\b")


def mentions_time(header: str) -> bool:
    return bool(_MENTIONS_TIME.search(header.lower()))


def is_time_column(header: str) -> bool:
    """Whether this heads the times of a long table: `time`, `Day`, `time_h`, `Time (days)`."""
    return header.lower() == "time" or column_unit(header) is not None


def column_unit(header: str) -> str | None:
    match = _TIME_COLUMN.fullmatch(header.lower())
    return UNIT_WORDS.get(match[2]) if match and (match[1] or len(match[2]) > 2) else None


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
