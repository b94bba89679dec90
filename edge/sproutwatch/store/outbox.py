"""Messages that the broker has not yet accepted, and what each retained topic should hold."""

from typing import NamedTuple

from sproutwatch.store.database import Store


class Message(NamedTuple):
    id: int
    topic: str
    payload: bytes
    retain: bool


def enqueue(
    store: Store, topic: str, payload: bytes, retain: bool = False, supersede: bool = False
) -> None:
    """Queue a message. With `supersede` it replaces those still waiting on its topic."""
    with store.transaction():
        if supersede:
            store.execute("DELETE FROM outbox WHERE topic = ?", topic)
        store.insert("outbox", {"topic": topic, "retain": retain, "payload": payload})
        if retain and payload:
            store.insert("retained", {"topic": topic, "payload": payload}, replace=True)
        elif retain:
            store.execute("DELETE FROM retained WHERE topic = ?", topic)


def retained_topics(store: Store, prefix: str = "") -> list[str]:
    topics = (row["topic"] for row in store.rows("SELECT topic FROM retained ORDER BY topic"))
    return [topic for topic in topics if topic.startswith(prefix)]


def retained_payload(store: Store, topic: str) -> bytes | None:
    return store.value("SELECT payload FROM retained WHERE topic = ?", topic)


def rename_topics(store: Store, old_prefix: str, new_prefix: str) -> None:
    """Move the retained state to a rig's new name, and clear it under the old one."""
    for topic in retained_topics(store, old_prefix):
        payload = retained_payload(store, topic) or b""
        enqueue(store, topic, b"", retain=True)
        enqueue(store, new_prefix + topic.removeprefix(old_prefix), payload, retain=True)


def requeue_retained(store: Store) -> None:
    """Queue the current state behind the backlog, for a broker that may have forgotten it."""
    store.execute(
        """INSERT INTO outbox (topic, retain, payload) SELECT topic, 1, payload FROM retained
        WHERE payload IS NOT (
            SELECT payload FROM outbox WHERE outbox.topic = retained.topic ORDER BY id DESC LIMIT 1
        ) ORDER BY topic"""
    )


def next_messages(store: Store, limit: int) -> list[Message]:
    sql = "SELECT id, topic, payload, retain FROM outbox WHERE parked IS NULL ORDER BY id LIMIT ?"
    return store.records(Message, sql, limit)


def settle(store: Store, accepted: list[int], refused: dict[int, str]) -> None:
    """Forget what the broker accepted; park what it refused, with the reason."""
    with store.transaction():
        for message_id in accepted:
            store.execute("DELETE FROM outbox WHERE id = ?", message_id)
        for message_id, reason in refused.items():
            store.execute("UPDATE outbox SET parked = ? WHERE id = ?", reason, message_id)


def unpark(store: Store) -> None:
    store.execute("UPDATE outbox SET parked = NULL WHERE parked IS NOT NULL")


def count_waiting(store: Store) -> int:
    return store.value("SELECT count(*) FROM outbox WHERE parked IS NULL")


def parked_reasons(store: Store) -> dict[str, str]:
    """Each reason for a refusal, with one topic that met it."""
    sql = "SELECT parked, min(topic) AS topic FROM outbox WHERE parked IS NOT NULL GROUP BY parked"
    return {row["parked"]: row["topic"] for row in store.rows(sql)}
