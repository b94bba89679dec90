"""Moving what version 0.1.0 stored into today's tables.

It uses none of today's types, so that it does the same however they change.
"""

import json
from typing import Any

from sqlite_utils import Database

Settings = dict[str, Any]


def convert_first_tables(db: Database) -> None:
    settings = {row["key"]: json.loads(row["value"]) for row in db["settings"].rows}
    db.execute(
        "INSERT INTO frame_detections SELECT run, frame, model, software, problem FROM looks"
    )
    _give_frames_their_layouts(db, settings)
    rows = {table: [row] for table, row in _single_rows(settings).items()}
    rows["corrections"] = [_correction(db, row) for row in db["old_corrections"].rows]
    rows["audit_seeds"] = _audit_seeds(db, settings)
    rows["announced_calls"] = [_call(*entry) for entry in settings.get("calls", {}).items()]
    rows["summaries"] = [
        {"experiment": experiment, "revision": revision, "ended": ended, "at_s": at_s}
        for experiment, (revision, ended, at_s) in settings.get("summaries", {}).items()
    ]
    for table, new_rows in rows.items():
        db.table(table).insert_all(new_rows)


def _choices_at(settings: Settings, frame: float) -> dict[str, Any]:
    choices: dict[str, Any] = {}
    for first_frame, changes in settings.get("setups", []):
        if first_frame <= frame:
            choices |= changes
    return choices


def _give_frames_their_layouts(db: Database, settings: Settings) -> None:
    """Give frames the latest grid and shape, which alone were kept, and their own dish size."""
    sql = "SELECT id, size_mm FROM frames LEFT JOIN looks ON frame = id AND run = 1"
    for frame, size_mm in db.execute(sql).fetchall():
        layout = settings.get("layout", {}) | _choices_at(settings, frame)
        if size_mm:
            layout["size_mm"] = size_mm
        db.execute("UPDATE frames SET layout = ? WHERE id = ?", [json.dumps(layout), frame])


def _single_rows(settings: Settings) -> dict[str, dict[str, Any]]:
    """The row of each table that has only one. A null reads as the column's default."""

    def named(values: list, *columns: str) -> dict[str, Any]:
        return dict(zip(columns, values, strict=False))

    kept = ("rig", "default_rig", "recording", "demo", "dated", "sown_at_option_s")
    locks = settings.get("locks", {})
    return {
        "folder": {key: settings.get(key) for key in kept} | {"schedule": settings.get("counting")},
        "cursor": named(settings.get("cursor", []), "experiment", "frame", "revision")
        | {"last_good_frame_s": settings.get("last_good_frame_s")},
        "setup": {"choices": _choices_at(settings, float("inf"))},
        "preview": named(settings.get("preview", []), "answered", "at_s", "after_frame", "problem")
        | {"asked": settings.get("preview_asked")},
        "exposure_locks": named(locks.get("owner", []), "experiment", "backend")
        | {"locks": locks.get("locks")},
        "installed_models": {"files": settings.get("models")},
        "discovery": settings.get("discovery", {"dishes": []}),
    }


def _series_start(db: Database, experiment: str, dish: str) -> int:
    """The first frame of a dish's series, which its name tells: `A1`, `series` or `series/A1`."""
    sql = """SELECT frames.id FROM frames JOIN experiments ON frames.id >= first_frame
        WHERE experiments.id = ? AND series IN (?, ?) ORDER BY series != ?, frames.id LIMIT 1"""
    found = db.execute(sql, [experiment, dish, dish.rpartition("/")[0], dish]).fetchone()
    return found[0] if found else 0


def _correction(db: Database, old: dict[str, Any]) -> dict[str, Any]:
    """A correction. Its one `frame` was the onset, but for `never` the last frame seen."""
    never = old["kind"] == "never"
    return old | {
        "frame": _series_start(db, old["experiment"], old["dish"]),
        "onset_frame": None if never else old["frame"],
        "seen_through_frame": old["frame"] if never else None,
    }


def _audit_seeds(db: Database, settings: Settings) -> list[dict[str, Any]]:
    """The audits, which were kept under `audit/<experiment>/<criterion>` with frames as paths."""
    frames = dict(db.execute("SELECT path, id FROM frames").fetchall())
    rows = []
    for key, sample in settings.items():
        if not key.startswith("audit/") or key.endswith("/shown"):
            continue
        _, experiment, criterion = key.split("/")
        for position, (dish, x, y, through, reviewed, answer, onset) in enumerate(sample):
            row = {"experiment": experiment, "dish": dish, "x": x, "y": y}
            row["criterion_mm"] = None if criterion == "visible" else float(criterion)
            row["frame"] = _series_start(db, experiment, dish)
            row |= {"seen_through_frame": frames.get(through, 0), "onset_frame": frames.get(onset)}
            row |= {"reviewed": reviewed, "answer": answer}
            row["final"] = position < settings.get(f"{key}/shown", 0)
            rows.append(row)
    return rows


def _call(key: str, call: list) -> dict[str, Any]:
    """An announced call. Its hours and id were not kept, so a standing one is sent once more."""
    (experiment, dish, seed), (onset_frame, events) = key.split("/"), call
    seed_id = None if onset_frame is None else ""
    label = {"experiment": experiment, "dish": dish, "seed": int(seed)}
    return label | {"events": events, "seed_id": seed_id}
