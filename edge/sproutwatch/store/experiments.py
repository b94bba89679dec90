"""Experiments, their designs and their corrections.

Every edit raises the experiment's revision, by which the daemon knows to publish it again.
"""

from collections.abc import Iterable
from dataclasses import astuple, replace
from typing import Any

from sproutwatch.errors import SproutwatchError
from sproutwatch.experiment import Correction, DishDesign, Experiment
from sproutwatch.store.database import Store


def add_experiment(store: Store, experiment: Experiment) -> None:
    store.insert("experiments", [(*astuple(experiment), None)])


def list_experiments(store: Store) -> list[Experiment]:
    """Oldest first. Only the last can be running."""
    return [_experiment(row) for row in store.rows("SELECT * FROM experiments ORDER BY position")]


def latest_experiment(store: Store) -> Experiment | None:
    rows = store.rows("SELECT * FROM experiments ORDER BY position DESC LIMIT 1")
    return _experiment(rows[0]) if rows else None


def _experiment(row: tuple) -> Experiment:
    """SQLite gives 0 and 1 for booleans, and the page would print the 0."""
    stored = Experiment(*row[:-1])
    return replace(stored, automatic=bool(stored.automatic), by_length=bool(stored.by_length))


def find_experiment(store: Store, key: str | None = None) -> Experiment:
    """By id or name; with no key, the latest."""
    experiments = list_experiments(store)
    if not experiments:
        raise SproutwatchError(f"{store.folder} holds no experiment yet")
    if key is None:
        return experiments[-1]
    found = [e for e in experiments if e.id == key] or [e for e in experiments if e.name == key]
    if len(found) != 1:
        problem = "several experiments are" if found else "no experiment is"
        raise SproutwatchError(f"{problem} called {key!r}; `experiment list` shows their ids")
    return found[0]


def update_experiment(store: Store, experiment_id: str, **changes: Any) -> None:
    """The keywords are fields of `Experiment`."""
    assignments = "".join(f"{column} = ?, " for column in changes)
    sql = f"UPDATE experiments SET {assignments} revision = revision + 1 WHERE id = ?"
    store.execute(sql, *changes.values(), experiment_id)


def read_designs(store: Store, experiment_id: str) -> dict[str, DishDesign]:
    rows = store.rows("SELECT * FROM designs WHERE experiment = ?", experiment_id)
    return {row[1]: DishDesign(*row[1:]) for row in rows}


def write_designs(store: Store, experiment_id: str, designs: Iterable[DishDesign]) -> None:
    with store.transaction():
        store.insert("designs", [(experiment_id, *astuple(d)) for d in designs], replace=True)
        update_experiment(store, experiment_id)


def remove_designs(store: Store, experiment_id: str, dishes: Iterable[str]) -> None:
    sql = "DELETE FROM designs WHERE experiment = ? AND dish = ?"
    with store.transaction():
        for dish in dishes:
            store.execute(sql, experiment_id, dish)
        update_experiment(store, experiment_id)


def read_corrections(store: Store, experiment_id: str) -> list[Correction]:
    """Those in force, oldest first."""
    sql = """SELECT dish, x, y, kind, frame, reason, id FROM corrections
        WHERE experiment = ? AND NOT undone ORDER BY id"""
    return [Correction(*row) for row in store.rows(sql, experiment_id)]


def add_correction(store: Store, experiment_id: str, correction: Correction) -> int:
    sql = """INSERT INTO corrections (experiment, dish, x, y, kind, frame, reason)
        VALUES (?, ?, ?, ?, ?, ?, ?)"""
    with store.transaction():
        update_experiment(store, experiment_id)
        return store.execute(sql, experiment_id, *astuple(correction)[:-1])


def undo_correction(store: Store, experiment_id: str, correction_id: int) -> None:
    sql = "UPDATE corrections SET undone = 1 WHERE experiment = ? AND id = ?"
    with store.transaction():
        store.execute(sql, experiment_id, correction_id)
        update_experiment(store, experiment_id)
