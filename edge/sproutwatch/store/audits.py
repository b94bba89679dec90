"""The seeds drawn for a blind audit, and the answers given."""

from dataclasses import dataclass
from typing import Literal

from sproutwatch.experiment import Experiment, SeedPoint
from sproutwatch.store.database import Store

Answer = Literal["onset", "never", "unsure"]


@dataclass(frozen=True, kw_only=True)
class Drawn(SeedPoint):
    """A seed in the sample. Person and model are both judged up to `seen_through_frame`.

    A `reviewed` seed was not blind. An answer is `final` once the audit's result has been shown.
    """

    reviewed: bool
    answer: Answer | None = None
    onset_frame: int | None = None
    final: bool = False
    id: int | None = None


def read_audit(store: Store, experiment: Experiment) -> list[Drawn]:
    """The sample in the order drawn. Answers by one criterion say nothing of calls by another."""
    sql = "SELECT * FROM audit_seeds WHERE experiment = ? AND criterion_mm IS ? ORDER BY id"
    return store.records(Drawn, sql, experiment.id, experiment.criterion_mm)


def write_drawn(store: Store, experiment: Experiment, drawn: Drawn) -> None:
    """Add a seed to the sample, or replace the one of the same id."""
    audit = {"experiment": experiment.id, "criterion_mm": experiment.criterion_mm}
    store.insert("audit_seeds", audit | vars(drawn), replace=True)
