"""Alerts. Each kind is open at most once for the rig, however many dishes it concerns."""

from typing import NamedTuple

from sproutwatch.store.database import Store


class Alert(NamedTuple):
    id: int
    source: str
    kind: str
    message: str
    opened_s: float
    closed_s: float | None


def open_alerts(store: Store) -> list[Alert]:
    return [
        Alert(*row) for row in store.rows("SELECT * FROM alerts WHERE closed_s IS NULL ORDER BY id")
    ]


def set_alerts(store: Store, source: str, messages: dict[str, str], now_s: float) -> list[Alert]:
    """Make `messages`, by kind, the open alerts of `source`. Returns those opened or closed."""
    changed = []
    with store.transaction():
        before = {alert.kind: alert for alert in open_alerts(store) if alert.source == source}
        for kind, alert in before.items():
            if kind not in messages:
                store.execute("UPDATE alerts SET closed_s = ? WHERE id = ?", now_s, alert.id)
                changed.append(alert._replace(closed_s=now_s))
            elif messages[kind] != alert.message:
                store.execute(
                    "UPDATE alerts SET message = ? WHERE id = ?", messages[kind], alert.id
                )
        for kind in sorted(messages.keys() - before.keys()):
            row = (source, kind, messages[kind], now_s, None)
            changed.append(
                Alert(store.execute("INSERT INTO alerts VALUES (NULL,?,?,?,?,?)", *row), *row)
            )
    return changed
