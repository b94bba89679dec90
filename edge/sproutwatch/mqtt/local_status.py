"""What the rig last published, read from its own store rather than from a broker."""

import json
from typing import Any

from sproutwatch.errors import SproutwatchError
from sproutwatch.mqtt.topics import Topics
from sproutwatch.store import outbox
from sproutwatch.store.alerts import open_alerts
from sproutwatch.store.database import Store
from sproutwatch.store.lock import daemon_is_running
from sproutwatch.store.state import Folder
from sproutwatch.util.files import natural_order
from sproutwatch.util.times import iso_utc


def local_status(store: Store) -> dict[str, Any]:
    """The status message, with the dishes' states and what only the rig itself can know."""
    if (folder := Folder.read(store)).recording:
        raise SproutwatchError(
            f"{store.folder} is an analysed recording, not a rig; see its report.html"
        )
    topics = Topics(folder.rig)
    states = [t for t in outbox.retained_topics(store, topics.dishes) if t.endswith("/state")]

    def read(topic: str) -> dict[str, Any]:
        return json.loads(outbox.retained_payload(store, topic) or "{}")

    return read(topics.status) | {
        "daemon_running": daemon_is_running(store.folder),
        "messages_waiting": outbox.count_waiting(store),
        "alerts": [
            {"kind": alert.kind, "message": alert.message, "opened_at": iso_utc(alert.opened_s)}
            for alert in open_alerts(store)
        ],
        "dishes": [read(topic) for topic in sorted(states, key=natural_order)],
    }
