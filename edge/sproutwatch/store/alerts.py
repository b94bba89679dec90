"""Alerts. Each kind is open at most once for the rig, however many dishes it concerns."""

from typing import NamedTuple

from sproutwatch.flags import AlertKind
from sproutwatch.store.database import Store

# The message of each kind that is open.
Alerts = dict[AlertKind, str]


class Alert(NamedTuple):
    """An alert, which only its `source` may close."""

    id: int
    source: str
    kind: AlertKind
    message: str
    opened_s: float
    closed_s: float | None = None


def open_alerts(store: Store) -> list[Alert]:
    return store.records(Alert, "SELECT * FROM alerts WHERE closed_s IS NULL ORDER BY id")


def set_alerts(store: Store, source: str, messages: Alerts, now_s: float) -> list[Alert]:
    """Make `messages` the open alerts of `source`. Returns those opened or closed."""
    changed = []
    with store.transaction():
        before = open_alerts(store)
        for alert in (alert for alert in before if alert.source == source):
            if alert.kind not in messages:
                changed.append(alert._replace(closed_s=now_s))
                store.execute("UPDATE alerts SET closed_s = ? WHERE id = ?", now_s, alert.id)
            elif (message := messages[alert.kind]) != alert.message:
                store.execute("UPDATE alerts SET message = ? WHERE id = ?", message, alert.id)
        for kind in sorted(messages.keys() - {alert.kind for alert in before}):
            row = {"source": source, "kind": kind, "message": messages[kind], "opened_s": now_s}
            changed.append(Alert(store.insert("alerts", row), source, kind, messages[kind], now_s))
    return changed
