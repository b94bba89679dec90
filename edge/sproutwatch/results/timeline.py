"""When each frame was really taken, given clocks that jump, stop, or start in 1970."""

from typing import NamedTuple

from sproutwatch.util.times import Stamp


class Moment(NamedTuple):
    """When a frame was taken. It is not `sure` while that rests on an unsynchronised clock."""

    at_s: float
    sure: bool


def date_stamps(stamps: list[Stamp], interval_s: float) -> list[Moment]:
    """Times in the stamps' order, which never run backwards.

    Within a boot they follow the monotonic clock, tied to UTC by the boot's latest synchronised
    reading, so that frames taken before the clock synchronised are re-dated. A boot that never
    synchronised keeps its first reading, unless that lies before the frame that it follows.
    """
    offsets_s: dict[str, float] = {}
    synced = set()
    for stamp in stamps:
        if stamp.synced or stamp.boot_id not in offsets_s:
            offsets_s[stamp.boot_id] = stamp.wall_s - stamp.monotonic_s
        if stamp.synced:
            synced.add(stamp.boot_id)
    moments: list[Moment] = []
    for stamp in stamps:
        at_s = stamp.monotonic_s + offsets_s[stamp.boot_id]
        if moments and at_s <= moments[-1].at_s:
            offsets_s[stamp.boot_id] += moments[-1].at_s + interval_s - at_s
            at_s = moments[-1].at_s + interval_s
            synced.discard(stamp.boot_id)
        moments.append(Moment(at_s, stamp.boot_id in synced))
    return moments
