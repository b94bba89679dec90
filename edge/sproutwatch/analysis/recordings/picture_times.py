"""What a picture file says about when it was taken."""

import re
from datetime import datetime, timezone
from pathlib import Path
from typing import NamedTuple

from PIL import ExifTags, Image

_DATE = r"(?<!\d)((?:19|20)\d\d)[-_.]?(\d\d)[-_.]?(\d\d)"
_HOUR = r"(?:[-_ T.]{0,3}| at )(\d\d|(?<=\D)\d(?=[-_.:h]))"
_TIME = _HOUR + r"[-_.:h]?(\d\d)(?:[-_.:m]?(\d\d)(?:[.,]?\d{3,6})?)?"
_TIMESTAMP = re.compile(rf"{_DATE}{_TIME}(?!\d)(?:\s?([AP]M)\b)?(Z|\+\d\d:?\d\d)?", re.IGNORECASE)
_UNIX_TIME = re.compile(r"(?<!\d)([12]\d{9})(?:\d{3})?(?!\d)")
_DAY = re.compile(rf"{_DATE}(?!\d)")
YEAR_LAST = re.compile(r"(?<!\d)\d\d?[-_.]\d\d?[-_.]20\d\d(?!\d)|(?<!\d)\d{4}20\d\d[-_ T]\d{4}")


class Timed(NamedTuple):
    """When a picture was taken, and the `rest` of its name without whatever gave the time."""

    moment: datetime
    rest: str


def time_in_name(path: Path) -> Timed | None:
    """A year-first timestamp or a Unix time. It has no zone unless the name states one."""
    if match := _TIMESTAMP.search(path.stem):
        year, month, day, hour, minute, second = (int(part or 0) for part in match.groups()[:6])
        if match[7]:
            hour = hour % 12 + 12 * (match[7].upper() == "PM")
        text = f"{year}:{month}:{day} {hour}:{minute}:{second}"
        return _timed(text, (match[8] or "").upper(), path.stem.replace(match[0], ""))
    if match := _UNIX_TIME.search(path.stem):
        moment = datetime.fromtimestamp(int(match[1]), timezone.utc)
        return Timed(moment, path.stem.replace(match[0], ""))
    return None


def day_in_name(path: Path) -> Timed | None:
    """The date in a name, as noon UTC, so that whole days pass whatever the zone."""
    match = _DAY.search(path.stem)
    return match and _timed(
        f"{':'.join(match.groups())} 12:0:0", "Z", path.stem.replace(match[0], "")
    )


def time_in_exif(path: Path) -> Timed | None:
    """When the shutter fired. The plain DateTime tag is not used: editing a picture resets it."""
    try:
        with Image.open(path) as image:
            tags = image.getexif().get_ifd(ExifTags.IFD.Exif)
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
        return None
    text, offset = (
        str(tags.get(tag, "")).strip("\0 :")
        for tag in (ExifTags.Base.DateTimeOriginal, ExifTags.Base.OffsetTimeOriginal)
    )
    return _timed(text, offset, path.stem)


def _timed(text: str, offset: str, rest: str) -> Timed | None:
    try:
        form = "%Y:%m:%d %H:%M:%S" + ("%z" if offset else "")
        return Timed(datetime.strptime(text + offset, form), rest)  # noqa: DTZ007
    except ValueError:
        return None
