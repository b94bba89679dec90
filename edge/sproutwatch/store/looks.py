"""What the model saw in each frame. A run is one analysis of the frames; the first is run 1."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import astuple
from typing import NamedTuple

import numpy as np

from sproutwatch import __version__
from sproutwatch.detections import Detections
from sproutwatch.store.database import Store
from sproutwatch.vision.outlines import Outline
from sproutwatch.vision.quality import Quality
from sproutwatch.vision.sightings import Look, Sighting

# A seed is stored as 11 little-endian floats: box, body box, score, chance germinated, radicle.
_SEED_FLOATS = 11
# Reading a few frames at a time keeps memory flat, and lets the daemon write in between.
_FRAMES_A_READ = 50


class StoredLook(NamedTuple):
    frame: int
    model: str
    software: str
    size_mm: float
    look: Look


def add_look(store: Store, run: int, frame: int, model: str, size_mm: float, look: Look) -> None:
    with store.transaction():
        store.insert("looks", [(run, frame, model, __version__, size_mm, look.problem)])
        store.insert("sightings", [(run, frame, *_columns(seen)) for seen in look.sightings])


def last_looked_frame(store: Store, run: int = 1) -> int:
    return store.value("SELECT coalesce(max(frame), 0) FROM looks WHERE run = ?", run)


def read_looks(store: Store, run: int, first: int, last: int | None = None) -> Iterator[StoredLook]:
    last = min(last_looked_frame(store, run), 1 << 62 if last is None else last)
    where = "WHERE run = ? AND frame BETWEEN ? AND ? ORDER BY frame"
    for start in range(first, last + 1, _FRAMES_A_READ):
        span = (run, start, min(start + _FRAMES_A_READ - 1, last))
        sightings = defaultdict(list)
        for row in store.rows(f"SELECT * FROM sightings {where}, rowid", *span):
            sightings[row[1]].append(_sighting(row[2:]))
        for _, frame, model, software, size_mm, problem in store.rows(
            f"SELECT * FROM looks {where}", *span
        ):
            yield StoredLook(frame, model, software, size_mm, Look(sightings[frame], problem))


def _columns(sighting: Sighting) -> tuple:
    found = sighting.seeds
    columns = (found.xyxy, found.body_xyxy, found.scores, found.germinated_p, found.radicle_px)
    seeds = np.column_stack(columns).astype("<f4").tobytes()
    outline, quality = astuple(sighting.outline), astuple(sighting.quality)
    return (sighting.cell, *outline, sighting.zoom, *quality, sighting.too_small, seeds)


def _sighting(row: tuple) -> Sighting:
    rows = np.frombuffer(row[11], "<f4").reshape(-1, _SEED_FLOATS)
    seeds = Detections(rows[:, :4], rows[:, 4:8], rows[:, 8], rows[:, 9], rows[:, 10])
    return Sighting(row[0], Outline(*row[1:4]), row[4], Quality(*row[5:10]), bool(row[10]), seeds)
