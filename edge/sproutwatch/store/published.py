"""What has been published of each experiment, from which the daemon knows what is still due."""

from dataclasses import dataclass

from sproutwatch.store.database import Store


@dataclass(frozen=True)
class AnnouncedCall:
    """What subscribers believe of a dish's seed of this number, after so many `events`.

    `seed_id` is None while no call stands, and empty for one that was announced without an id.
    """

    dish: str
    seed: int
    events: int = 0
    seed_id: str | None = None
    last_ungerminated_h: float | None = None
    germinated_h: float | None = None


@dataclass(frozen=True)
class WrittenSummary:
    """The state of an experiment when its summary was last written."""

    experiment: str
    revision: int
    ended: bool
    at_s: float


def read_announced(store: Store, experiment_id: str) -> dict[tuple[str, int], AnnouncedCall]:
    sql = "SELECT * FROM announced_calls WHERE experiment = ?"
    return {(c.dish, c.seed): c for c in store.records(AnnouncedCall, sql, experiment_id)}


def write_announced(store: Store, experiment_id: str, call: AnnouncedCall) -> None:
    store.insert("announced_calls", {"experiment": experiment_id, **vars(call)}, replace=True)


def written_summaries(store: Store) -> dict[str, WrittenSummary]:
    return {s.experiment: s for s in store.records(WrittenSummary, "SELECT * FROM summaries")}


def note_summary(store: Store, written: WrittenSummary) -> None:
    store.insert("summaries", vars(written), replace=True)
