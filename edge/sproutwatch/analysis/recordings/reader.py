"""A folder of pictures as a time-lapse: which bench each shows, and when."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from itertools import pairwise
from pathlib import Path
from statistics import median_low
from typing import Literal, NamedTuple

import numpy as np

from sproutwatch.analysis.recordings.picture_times import (
    YEAR_LAST,
    Timed,
    day_in_name,
    time_in_exif,
    time_in_name,
)
from sproutwatch.analysis.recordings.series import label_series, label_timed, split_counter
from sproutwatch.errors import SproutwatchError
from sproutwatch.util.images import UnreadablePictureError, list_pictures, read_rgb
from sproutwatch.util.tables import read_table
from sproutwatch.util.times import HOUR_S, find_zone, parse_instant_s, round_interval_s

MAX_PICTURES = 100_000
TimeSource = Literal["name", "exif", "number"]
_FILE_COLUMNS = ("file", "filename", "image", "picture", "frame", "name")
_TIME_COLUMNS = ("time", "timestamp", "datetime", "taken", "captured_at")
_HOUR_COLUMNS = ("hours", "hour", "h", "time_h")


class Shot(NamedTuple):
    """One picture of a recording, and the series that it belongs to."""

    path: Path
    at_s: float
    series: str


@dataclass(frozen=True)
class Recording:
    """A time-lapse, with its `shots` in time order. `skipped` says why others were left out."""

    shots: list[Shot]
    source: str
    dated: bool
    skipped: list[str] = field(default_factory=list)

    def usual_interval_s(self) -> float:
        by_series = sorted(self.shots, key=lambda shot: shot.series)
        steps_s = [b.at_s - a.at_s for a, b in pairwise(by_series) if a.series == b.series]
        return round_interval_s(median_low(steps_s)) if steps_s else HOUR_S / 2


def read_recording(
    folder: Path,
    interval_s: float | None = None,
    times_table: Path | None = None,
    zone_name: str | None = None,
    source: TimeSource | None = None,
) -> Recording:
    """The pictures in a folder, timed by the table, else by names, EXIF or frame numbers."""
    paths, zone = list_pictures(folder), find_zone(zone_name)
    if not paths:
        raise SproutwatchError(f"{folder} holds no pictures (JPEG, PNG, TIFF, BMP or WebP)")
    if len(paths) > MAX_PICTURES:
        raise SproutwatchError(f"{folder} holds more pictures than the limit of {MAX_PICTURES:,}")
    if times_table:
        return _from_table(times_table, paths, zone)
    readers: list[tuple[str, str, Callable[[Path], Timed | None]]] = [
        ("name", "timestamps in the file names", time_in_name),
        ("exif", "EXIF", time_in_exif),
        ("name", "dates in the file names", day_in_name),
    ]
    for kind, label, reader in readers:
        if source in (None, kind) and (timed := {p: t for p in paths if (t := reader(p))}):
            if source is None and kind == "name":
                _check_not_numbers(timed)
            skipped = [_why_untimed(path, label) for path in paths if path not in timed]
            if len({time.rest for time in timed.values()}) == 1:  # no running number to follow
                timed = dict(sorted(timed.items(), key=lambda item: item[1].moment.timestamp()))
            return _in_order(_from_clock(timed, zone, bool(zone_name)), label, True, skipped)
    if source in ("name", "exif"):
        raise SproutwatchError(f"no picture in {folder} has a time in its {source}")
    return _in_order(_from_numbers(paths, interval_s), "frame numbers", False, [])


def _check_not_numbers(timed: dict[Path, Timed]) -> None:
    """Refuse `20260504_0001`, `20260504_0002`…, which are as likely numbers as minutes."""
    first = sorted({time.moment.replace(tzinfo=None) for time in timed.values()})[:3]
    steps_s = {(b - a).total_seconds() for a, b in pairwise(first)}
    if steps_s in ({1}, {60}) and first[0].hour == 0 and first[0].minute <= 1:
        raise SproutwatchError(
            f"{next(iter(timed)).name} may end in a time or in a frame number; give --time-source"
        )


def _why_untimed(path: Path, label: str) -> str:
    """A damaged file may have lost its time and is skipped; a sound one needs a decision."""
    try:
        read_rgb(path)
    except UnreadablePictureError as error:
        return str(error)
    raise SproutwatchError(
        f"the other pictures are timed by {label}, but {path} is not; move it away, or give --times"
    )


def _from_clock(timed: dict[Path, Timed], zone: tzinfo, zone_given: bool) -> list[Shot]:
    naive = [time.moment for time in timed.values() if time.moment.tzinfo is None]
    if not zone_given and len({moment.replace(tzinfo=zone).utcoffset() for moment in naive}) > 1:
        raise SproutwatchError(
            f"the clocks changed in {zone} during this recording; give the camera's --timezone, "
            "or UTC if its clock did not change"
        )
    rough_s = [_instant_s(time.moment, zone, -np.inf) for time in timed.values()]
    labels = label_timed(list(timed), [time.rest for time in timed.values()], rough_s)
    last_s: dict[str, float] = {}
    shots = []
    for (path, time), label in zip(timed.items(), labels, strict=True):
        last_s[label] = _instant_s(time.moment, zone, last_s.get(label, -np.inf))
        shots.append(Shot(path, last_s[label], label))
    return shots


def _instant_s(moment: datetime, zone: tzinfo, after_s: float) -> float:
    moment = moment.replace(tzinfo=moment.tzinfo or zone)
    # When summer time ends, an hour comes twice.
    return (moment if moment.timestamp() > after_s else moment.replace(fold=1)).timestamp()


def _from_numbers(paths: list[Path], interval_s: float | None) -> list[Shot]:
    for path in paths:
        if YEAR_LAST.search(path.stem):
            raise SproutwatchError(
                f"the date in {path.name} may be day or month first; give --times"
            )
    numbers, rests = split_counter([path.stem for path in paths])
    for path, number in zip(paths, numbers, strict=True):
        if number is None:
            raise SproutwatchError(
                f"{path} has no time or frame number; move it away, or give --times"
            )
    if interval_s is None:
        raise SproutwatchError(
            "the pictures have frame numbers but no times; give --interval, like 30m"
        )
    labels = label_series(paths, rests, len(set(zip(rests, numbers, strict=True))) < len(paths))
    sizes = Counter(labels)
    for path, label in zip(paths, labels, strict=True):
        if sizes[label] == 1 and len(paths) > 1:
            raise SproutwatchError(
                f"{path} is not named like the others; move it away, or give --times"
            )
    steps = np.array(numbers) - np.min(np.array(numbers))
    return [Shot(*shot) for shot in zip(paths, (steps * interval_s).tolist(), labels, strict=True)]


def _from_table(path: Path, pictures: list[Path], zone: tzinfo) -> Recording:
    table = read_table(path, _FILE_COLUMNS + _TIME_COLUMNS + _HOUR_COLUMNS)
    name_at, time_at, hours_at = (
        table.column(*n) for n in (_FILE_COLUMNS, _TIME_COLUMNS, _HOUR_COLUMNS)
    )
    if name_at is None or (time_at is None) == (hours_at is None):
        raise SproutwatchError(f"{path} needs a column `file`, and one of `time` and `hours`")
    by_name: dict[str, list[Path]] = {}
    for picture in pictures:
        for name in (picture.name, picture.stem, f"{picture.parent.name}/{picture.name}"):
            by_name.setdefault(name.casefold(), []).append(picture)
    times_s = {}
    for row in table.rows:
        found = by_name.get(row.cells[name_at].casefold().replace("\\", "/"), [])
        if len(found) != 1 or found[0] in times_s:
            raise table.error(row, f"{row.cells[name_at]!r} must name one picture, once")
        if hours_at is not None:
            times_s[found[0]] = table.number(row, hours_at) * HOUR_S
        elif time_at is not None:
            try:
                times_s[found[0]] = parse_instant_s(row.cells[time_at], zone)
            except SproutwatchError as error:
                raise table.error(row, str(error)) from None
    if not times_s:
        raise SproutwatchError(f"{path} lists no pictures")
    paths = sorted(times_s, key=times_s.__getitem__)
    labels = label_timed(
        paths, [(time_in_name(p) or (0, p.stem))[1] for p in paths], sorted(times_s.values())
    )
    shots = [Shot(p, times_s[p], label) for p, label in zip(paths, labels, strict=True)]
    skipped = [f"{p.name} is not in {path.name}" for p in pictures if p not in times_s]
    return _in_order(shots, path.name, hours_at is None, skipped)


def _in_order(shots: list[Shot], source: str, dated: bool, skipped: list[str]) -> Recording:
    for a, b in pairwise(sorted(shots, key=lambda shot: shot.series)):
        if a.series == b.series and b.at_s <= a.at_s:
            problem = "has the same time as" if b.at_s == a.at_s else "is timed before"
            raise SproutwatchError(
                f"by {source}, {b.path.name} {problem} {a.path.name}; "
                "settle it with --times, --timezone or --time-source"
            )
    return Recording(sorted(shots, key=lambda shot: shot.at_s), source, dated, skipped)
