"""What the daemon's workers share."""

import logging
import re
import secrets
import socket
import threading

from sproutwatch.config import Config
from sproutwatch.daemon.clock import Clock
from sproutwatch.mqtt.payloads import AlertEvent
from sproutwatch.mqtt.topics import Topics
from sproutwatch.store import alerts, outbox
from sproutwatch.store.database import Store
from sproutwatch.store.state import Folder
from sproutwatch.util.times import iso_utc

log = logging.getLogger(__name__)


class Context:
    """The settings, clock and store. Set `status_changed` after anything the status reports."""

    def __init__(self, config: Config, clock: Clock) -> None:
        self.config, self.clock = config, clock
        self.store = Store(config.data_dir, create=True)
        self.topics = Topics(config.rig or _default_rig_name(self.store))
        self.status_changed = threading.Event()

    def set_alerts(self, source: str, messages: alerts.Alerts) -> None:
        """Make these, by kind, the source's open alerts, and announce each opening and closing."""
        current = {a.kind: a.message for a in alerts.open_alerts(self.store) if a.source == source}
        if current == messages:
            return
        now_s = self.clock.now().wall_s
        with self.store.transaction():
            for alert in alerts.set_alerts(self.store, source, messages, now_s):
                opened = alert.closed_s is None
                event = AlertEvent(
                    id=f"alert/{alert.id}-{alert.opened_s:.0f}/{'opened' if opened else 'closed'}",
                    type="alert_opened" if opened else "alert_closed",
                    at=iso_utc(now_s),
                    kind=alert.kind,
                    message=alert.message,
                )
                outbox.enqueue(self.store, self.topics.event, event.encode())
                log.log(
                    logging.WARNING if opened else logging.INFO, "%s: %s", event.type, alert.message
                )
        self.status_changed.set()


def _default_rig_name(store: Store) -> str:
    """The host's name, with a suffix that is drawn once, since every Pi has the same name."""
    if not Folder.read(store).default_rig:
        host = re.sub(r"[^A-Za-z0-9]+", "-", socket.gethostname()).strip("-")[:40] or "rig"
        Folder.update(store, default_rig=f"{host}-{secrets.token_hex(2)}")
    return Folder.read(store).default_rig
