"""What the model saw in each frame. A run is one analysis of the frames; the first is run 1."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import astuple
from typing import NamedTuple

import numpy as np

from sproutwatch import __version__
from sproutwatch.store.database import Store
from sproutwatch.vision.detections import Detections
from sproutwatch.vision.frame import DishDetections, FrameDetections
from sproutwatch.vision.quality import Quality
from sproutwatch.vision.rims import Rim

# A seed is stored as 11 little-endian floats: box, body box, score, chance germinated, radicle.
_SEED_FLOATS = 11
# Reading a few frames at a time keeps memory flat, and lets the daemon write in between.
_FRAMES_A_READ = 50


class StoredDetections(NamedTuple):
    frame: int
    model: str
    software: str
    size_mm: float
    detections: FrameDetections


def add_detections(
    store: Store, run: int, frame: int, model: str, size_mm: float, detections: FrameDetections
) -> None:
    with store.transaction():
        store.insert("looks", [(run, frame, model, __version__, size_mm, detections.problem)])
        store.insert("sightings", [(run, frame, *_columns(seen)) for seen in detections.dishes])


def last_analysed_frame(store: Store, run: int = 1) -> int:
    return store.value("SELECT coalesce(max(frame), 0) FROM looks WHERE run = ?", run)


def read_detections(
    store: Store, run: int, first: int, last: int | None = None
) -> Iterator[StoredDetections]:
    last = min(last_analysed_frame(store, run), 1 << 62 if last is None else last)
    where = "WHERE run = ? AND frame BETWEEN ? AND ? ORDER BY frame"
    for start in range(first, last + 1, _FRAMES_A_READ):
        span = (run, start, min(start + _FRAMES_A_READ - 1, last))
        dishes = defaultdict(list)
        for row in store.rows(f"SELECT * FROM sightings {where}, rowid", *span):
            dishes[row[1]].append(_dish_detections(row[2:]))
        for _, frame, model, software, size_mm, problem in store.rows(
            f"SELECT * FROM looks {where}", *span
        ):
            yield StoredDetections(
                frame, model, software, size_mm, FrameDetections(dishes[frame], problem)
            )


def _columns(detected: DishDetections) -> tuple:
    found = detected.seeds
    columns = (found.xyxy, found.body_xyxy, found.scores, found.germinated_p, found.radicle_px)
    seeds = np.column_stack(columns).astype("<f4").tobytes()
    rim, quality = astuple(detected.rim), astuple(detected.quality)
    return (detected.cell, *rim, detected.zoom, *quality, detected.too_small, seeds)


def _dish_detections(row: tuple) -> DishDetections:
    rows = np.frombuffer(row[11], "<f4").reshape(-1, _SEED_FLOATS)
    seeds = Detections(rows[:, :4], rows[:, 4:8], rows[:, 8], rows[:, 9], rows[:, 10])
    return DishDetections(row[0], Rim(*row[1:4]), row[4], Quality(*row[5:10]), bool(row[10]), seeds)
