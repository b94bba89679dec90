"""Choosing what counts as germinated: any visible radicle, or one of a set length."""

from sproutwatch.errors import SproutwatchError
from sproutwatch.experiment import CALLS, Experiment
from sproutwatch.store.database import Store
from sproutwatch.store.experiments import read_corrections, update_experiment

_SET_LENGTHS_MM = (0.5, 8.0)


def check_set_length(length_mm: float) -> None:
    least_mm, most_mm = _SET_LENGTHS_MM
    if not least_mm <= length_mm <= most_mm:
        raise SproutwatchError(f"the radicle length must be {least_mm:g} to {most_mm:g} mm")


def set_criterion(
    store: Store, experiment: Experiment, length_mm: float | None, by_length: bool | None
) -> None:
    """Choose the set length, and whether reaching it is what counts as germinated."""
    length_mm = experiment.radicle_mm if length_mm is None else length_mm
    by_length = experiment.by_length if by_length is None else by_length
    check_set_length(length_mm)
    calls = [c for c in read_corrections(store, experiment.id) if c.kind in CALLS]
    if calls and (length_mm if by_length else None) != experiment.criterion_mm:
        raise SproutwatchError(
            f"{len(calls)} seeds were reviewed by the present criterion; undo that first"
        )
    update_experiment(store, experiment.id, radicle_mm=length_mm, by_length=by_length)
