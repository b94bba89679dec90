"""Draining the outbox. A message leaves it only when the broker has accepted it."""

import logging
import threading
import time
from collections import deque
from contextlib import suppress

from sproutwatch.config import MqttConfig
from sproutwatch.flags import AlertKind
from sproutwatch.mqtt.connection import BrokerRefusedError, BrokerUnreachableError, Connection
from sproutwatch.mqtt.discovery import BIRTH_TOPIC, greet_home_assistant
from sproutwatch.mqtt.topics import Topics
from sproutwatch.store import outbox
from sproutwatch.store.alerts import Alerts
from sproutwatch.store.database import Store

log = logging.getLogger(__name__)

_BATCH = 20
# Mosquitto queues 1,000 messages for a subscriber and drops the rest, so a backlog is paced.
_MESSAGES_A_SECOND = 200
_IDLE_S = 0.5
_MAX_RETRY_S = 30
_PACKET_OVERHEAD_BYTES = 16
_SUSPECT_BYTES, _SUSPECT_DROPS = 8_000, 3


class Publisher:
    """Sends the outbox to the broker. It has `alerts` while the broker cannot be used."""

    def __init__(self, store: Store, config: MqttConfig, topics: Topics) -> None:
        self._store, self._config, self._topics = store, config, topics
        self._connection: Connection | None = None
        self._failures = 0
        self._drops = (0, 0)
        self._own_statuses: deque[bytes] = deque(maxlen=50)
        self.alerts: Alerts = {}
        self.namesake_seen_s: float | None = None
        outbox.unpark(store)  # whatever was refused may have been mended before this start

    def step(self, stopping: threading.Event) -> None:
        """Connect if need be, then send one batch or wait a moment."""
        try:
            connection = self._connection or self._connect()
            if not self._send_batch(connection):
                connection.pump(_IDLE_S)
        except (BrokerUnreachableError, BrokerRefusedError) as error:
            self._note_failure(error)
            stopping.wait(min(0.25 * 2 ** min(self._failures, 10), _MAX_RETRY_S))

    def finish(self, most_s: float = 5) -> None:
        """Send what can be sent quickly, and say goodbye: a will covers only a crash."""
        deadline_s = time.monotonic() + most_s
        if connection := self._connection:
            with suppress(BrokerUnreachableError):
                while time.monotonic() < deadline_s and self._send_batch(connection):
                    pass
                connection.verdict(connection.send(self._topics.availability, b"offline", True))
            connection.close()

    def _connect(self) -> Connection:
        will = (self._topics.availability, b"offline")
        connection = self._connection = Connection(self._config, will, self._on_message)
        with suppress(BrokerRefusedError):  # an account that may only write still publishes
            connection.subscribe(self._topics.status, qos=0)
            if self._config.discovery:
                connection.subscribe(BIRTH_TOPIC, qos=0)
        if reason := connection.verdict(
            connection.send(self._topics.availability, b"online", True)
        ):
            # Parking the whole backlog would only put it out of order.
            raise BrokerRefusedError(f"{connection.name} refuses {self._topics.prefix}#: {reason}")
        outbox.requeue_retained(self._store)
        log.info("connected to %s", connection.name)
        self._failures, self.alerts = 0, {}
        return connection

    def _note_failure(self, error: Exception) -> None:
        if self._connection:
            self._connection.drop()
        self._connection, self._failures = None, self._failures + 1
        if isinstance(error, BrokerRefusedError):
            self.alerts = {AlertKind.BROKER_REFUSING: f"{error}; messages are kept"}
        elif self._failures > 1:
            self.alerts = {AlertKind.BROKER_UNREACHABLE: f"{error}; messages are kept"}

    def _send_batch(self, connection: Connection) -> bool:
        messages = outbox.next_messages(self._store, _BATCH)
        if not messages:
            return False
        started_s = time.monotonic()
        if messages[0].id == self._drops[0]:  # alone, to learn whether it is what the broker drops
            messages = messages[:1]
        refused = {m.id: reason for m in messages if (reason := self._too_large(connection, m))}
        accepted: list[int] = []
        sending = [message for message in messages if message.id not in refused]
        self._own_statuses += [m.payload for m in sending if m.topic == self._topics.status]
        mids = [connection.send(m.topic, m.payload, m.retain) for m in sending]
        try:
            for message, mid in zip(sending, mids, strict=True):
                if reason := connection.verdict(mid):
                    refused[message.id] = reason
                else:
                    accepted.append(message.id)
        except BrokerUnreachableError:
            self._drops = (message.id, self._drops[1] + 1 if self._drops[0] == message.id else 1)
            raise
        finally:
            outbox.settle(self._store, accepted, refused)
        time.sleep(max(len(messages) / _MESSAGES_A_SECOND - (time.monotonic() - started_s), 0))
        return True

    def _too_large(self, connection: Connection, message: outbox.Message) -> str | None:
        size_bytes = len(message.topic) + len(message.payload) + _PACKET_OVERHEAD_BYTES
        if connection.max_packet_bytes and size_bytes > connection.max_packet_bytes:
            return f"larger than the broker's limit of {connection.max_packet_bytes} bytes"
        # MQTT 3.1.1 has no way to refuse a message but to hang up.
        dropped = self._drops[0] == message.id and self._drops[1] >= _SUSPECT_DROPS
        return (
            "too large: the broker hangs up on it"
            if dropped and size_bytes > _SUSPECT_BYTES
            else None
        )

    def _on_message(self, topic: str, payload: bytes, retained: bool) -> None:
        if topic == BIRTH_TOPIC:
            if payload == b"online":
                greet_home_assistant(self._store, self._topics)
        elif payload and not retained and payload not in self._own_statuses:
            self.namesake_seen_s = time.monotonic()
