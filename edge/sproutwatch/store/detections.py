"""What the model saw in each frame. A run is one analysis of the frames; the first is run 1."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import fields
from functools import cache, partial
from sqlite3 import Row
from typing import NamedTuple

import numpy as np

from sproutwatch import __version__
from sproutwatch.experiment import Experiment
from sproutwatch.store.database import Store
from sproutwatch.vision.card import ModelCard
from sproutwatch.vision.detections import Detections
from sproutwatch.vision.frame import DishDetections, FrameDetections
from sproutwatch.vision.quality import Quality
from sproutwatch.vision.rims import Rim

# The bytes of one seed in the column `seeds`. The names are those of `Detections`.
_SEED_FIELDS = [
    ("xyxy", "<f4", (4,)),
    ("body_xyxy", "<f4", (4,)),
    ("scores", "<f4", ()),
    ("germinated_p", "<f4", ()),
    ("radicle_px", "<f4", ()),
]
_SEED = np.dtype(_SEED_FIELDS)
_QUALITY_COLUMNS = [field.name for field in fields(Quality)]
# Reading a few frames at a time keeps memory flat, and lets the daemon write in between.
_FRAMES_A_READ = 50


class StoredDetections(NamedTuple):
    """A frame's detections and what made them. Version 0.1.0 kept no `card` of its models."""

    frame: int
    detections: FrameDetections
    model: str
    card: ModelCard | None = None
    software: str = __version__


class Run(NamedTuple):
    """One analysis of an experiment. `unusable` of its `frames` gave no evidence.

    It is `complete` if it has all the frames of run 1.
    """

    number: int
    models: str
    software: str
    frames: int
    unusable: int
    complete: bool


def add_detections(store: Store, run: int, stored: StoredDetections) -> None:
    key = {"run": run, "frame": stored.frame}
    source = {"model": stored.model, "software": stored.software}
    with store.transaction():
        store.insert("frame_detections", key | source | {"problem": stored.detections.problem})
        for dish in stored.detections.dishes:
            store.insert("dish_detections", key | _dish_row(dish))
        if stored.card:
            card = {"model": stored.model, "card": stored.card.model_dump_json()}
            store.insert("model_cards", card, replace=True)


def read_card(store: Store, model_id: str) -> ModelCard | None:
    text = store.value("SELECT card FROM model_cards WHERE model = ?", model_id)
    return None if text is None else ModelCard.model_validate_json(text)


def last_analysed_frame(store: Store, run: int = 1) -> int:
    return store.value("SELECT coalesce(max(frame), 0) FROM frame_detections WHERE run = ?", run)


def read_detections(
    store: Store, run: int, first: int, last: int | None = None
) -> Iterator[StoredDetections]:
    newest = last_analysed_frame(store, run)
    last = newest if last is None else min(last, newest)
    card_of = cache(partial(read_card, store))
    where = "WHERE run = ? AND frame BETWEEN ? AND ? ORDER BY frame"
    for start in range(first, last + 1, _FRAMES_A_READ):
        span = (run, start, min(start + _FRAMES_A_READ - 1, last))
        dishes = defaultdict(list)
        for row in store.rows(f"SELECT * FROM dish_detections {where}, rowid", *span):
            dishes[row["frame"]].append(_dish(row))
        for row in store.rows(f"SELECT * FROM frame_detections {where}", *span):
            frame, model = row["frame"], row["model"]
            detections = FrameDetections(dishes[frame], row["problem"])
            yield StoredDetections(frame, detections, model, card_of(model), row["software"])


def list_runs(store: Store, experiment: Experiment) -> list[Run]:
    sql = """SELECT run AS number, group_concat(DISTINCT model) AS models,
        group_concat(DISTINCT software) AS software, count(*) AS frames,
        sum(problem != '') AS unusable
        FROM frame_detections WHERE frame >= ? AND frame <= coalesce(?, frame)
        GROUP BY run ORDER BY run"""
    rows = store.rows(sql, experiment.first_frame, experiment.last_frame)
    return [Run(**dict(row), complete=row["frames"] >= rows[0]["frames"]) for row in rows]


def next_run(store: Store) -> int:
    return store.value("SELECT coalesce(max(run), 1) + 1 FROM frame_detections")


def analysed_frames(store: Store, run: int) -> set[int]:
    sql = "SELECT frame FROM frame_detections WHERE run = ?"
    return {row["frame"] for row in store.rows(sql, run)}


def _dish_row(dish: DishDetections) -> dict[str, object]:
    seeds = np.empty(len(dish.seeds), _SEED)
    for name, _, _ in _SEED_FIELDS:
        seeds[name] = getattr(dish.seeds, name)
    row = {"cell": dish.cell, "zoom": dish.zoom, "too_small": dish.too_small}
    return row | vars(dish.rim) | vars(dish.quality) | {"seeds": seeds.tobytes()}


def _dish(row: Row) -> DishDetections:
    seeds = np.frombuffer(row["seeds"], _SEED)
    return DishDetections(
        cell=row["cell"],
        rim=Rim(row["x"], row["y"], row["radius_px"]),
        zoom=row["zoom"],
        quality=Quality(**{name: row[name] for name in _QUALITY_COLUMNS}),
        too_small=bool(row["too_small"]),
        seeds=Detections(**{name: seeds[name] for name, _, _ in _SEED_FIELDS}),
    )
