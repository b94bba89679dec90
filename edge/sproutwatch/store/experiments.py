"""Experiments, their designs and their corrections.

Every edit raises the experiment's revision, by which the daemon knows to publish it again.
"""

from collections.abc import Iterable, Mapping
from typing import Any

from sproutwatch.design import DishDesign
from sproutwatch.errors import SproutwatchError
from sproutwatch.experiment import Correction, Experiment
from sproutwatch.store.database import Store


def add_experiment(store: Store, experiment: Experiment) -> None:
    store.insert("experiments", vars(experiment))


def list_experiments(store: Store) -> list[Experiment]:
    """All experiments, oldest first. Only the last can be running."""
    return store.records(Experiment, "SELECT * FROM experiments ORDER BY position")


def latest_experiment(store: Store) -> Experiment | None:
    found = store.records(Experiment, "SELECT * FROM experiments ORDER BY position DESC LIMIT 1")
    return found[0] if found else None


def find_experiment(store: Store, key: str | None = None) -> Experiment:
    """The experiment of this id or name; with no key, the latest."""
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
    """Change an experiment and raise its revision. The keywords are fields of `Experiment`."""
    assignments = "".join(f"{column} = ?, " for column in changes)
    sql = f"UPDATE experiments SET {assignments} revision = revision + 1 WHERE id = ?"
    store.execute(sql, *changes.values(), experiment_id)


def read_designs(store: Store, experiment_id: str) -> dict[str, DishDesign]:
    """The designs, by the dish's name."""
    rows = store.rows("SELECT * FROM designs WHERE experiment = ?", experiment_id)
    return {row["dish"]: DishDesign.model_validate(dict(row)) for row in rows}


def write_designs(store: Store, experiment_id: str, designs: Mapping[str, DishDesign]) -> None:
    with store.transaction():
        for dish, design in designs.items():
            row = {"experiment": experiment_id, "dish": dish, **design.model_dump()}
            store.insert("designs", row, replace=True)
        update_experiment(store, experiment_id)


def remove_designs(store: Store, experiment_id: str, dishes: Iterable[str]) -> None:
    sql = "DELETE FROM designs WHERE experiment = ? AND dish = ?"
    with store.transaction():
        for dish in dishes:
            store.execute(sql, experiment_id, dish)
        update_experiment(store, experiment_id)


def read_corrections(store: Store, experiment_id: str) -> list[Correction]:
    """The corrections that have not been undone, oldest first."""
    sql = "SELECT * FROM corrections WHERE experiment = ? AND NOT undone ORDER BY id"
    return store.records(Correction, sql, experiment_id)


def add_correction(store: Store, experiment_id: str, correction: Correction) -> int:
    with store.transaction():
        update_experiment(store, experiment_id)
        return store.insert("corrections", {"experiment": experiment_id, **vars(correction)})


def undo_correction(store: Store, experiment_id: str, correction_id: int) -> None:
    sql = "UPDATE corrections SET undone = 1 WHERE experiment = ? AND id = ?"
    with store.transaction():
        store.execute(sql, experiment_id, correction_id)
        update_experiment(store, experiment_id)
