"""The messages themselves. `benchmarks/home_assistant.py` tries them on Home Assistant."""

import json

import pytest
from jinja2 import Template

from sproutwatch.mqtt.announce import clear_dishes
from sproutwatch.mqtt.discovery import discovery_topic, greet_home_assistant, sync_discovery
from sproutwatch.mqtt.topics import Topics
from sproutwatch.store import outbox
from sproutwatch.store.database import Store
from support.broker import Subscriber, wait_for
from support.rig import RigProcess

TOPICS = Topics("bench-1")
CONFIG = "homeassistant/device/sproutwatch_bench-1/config"


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path, create=True)
    for dish in ("A1", "A2"):
        outbox.enqueue(store, TOPICS.state(dish), b"{}", retain=True)
    sync_discovery(store, TOPICS, enabled=True)
    store.execute("DELETE FROM outbox")
    return store


def sent(store, topic=CONFIG):
    payloads = [m.payload for m in outbox.next_messages(store, 99) if m.topic == topic]
    store.execute("DELETE FROM outbox WHERE topic = ?", topic)
    return payloads


def fate_of_a2(store):
    parts = [json.loads(payload)["components"].get("A2_seeds") for payload in sent(store)]
    return [part and ("deleted" if part == {"platform": "sensor"} else "named") for part in parts]


def test_a_dish_that_is_gone_is_deleted_now_and_once_more_when_home_assistant_starts(store):
    clear_dishes(store, TOPICS, keep={"A1"})
    sync_discovery(store, TOPICS, enabled=True)
    assert fate_of_a2(store) == ["deleted", None]
    greet_home_assistant(store, TOPICS)
    assert fate_of_a2(store) == ["named", "deleted", None]
    greet_home_assistant(store, TOPICS)
    sync_discovery(store, TOPICS, enabled=True)
    assert sent(store) == []


def test_dishes_stay_until_a_new_experiment_has_seen_its_own(store):
    clear_dishes(store, TOPICS, keep=set())
    sync_discovery(store, TOPICS, enabled=True, settled=False)
    assert sent(store) == []


def test_turning_it_off_or_renaming_the_rig_removes_the_device(store):
    sync_discovery(store, Topics("other"), enabled=True)
    assert sent(store) == [b""]
    sync_discovery(store, Topics("other"), enabled=False)
    assert sent(store, discovery_topic(Topics("other")))[-1] == b""
    assert outbox.retained_topics(store, "homeassistant") == []


def test_every_entity_reads_what_the_daemon_publishes(mosquitto, tmp_path):
    with RigProcess(tmp_path, mosquitto.port) as rig, Subscriber(mosquitto, "#") as heard:
        rig.feed(0)
        rig.start()
        wait_for(lambda: any("A1_seeds" in c["components"] for c in heard.json(CONFIG)), "A1")
        # A status that is replaced while it waits goes to the back of the outbox.
        wait_for(lambda: any(s["experiment"] for s in heard.json("/status")), "the status")
        latest = {message.topic: message.payload for message in heard.messages}
    shown = {}
    for key, part in heard.json(CONFIG)[-1]["components"].items():
        payload = latest[part.get("state_topic") or part["image_topic"]]
        if template := part.get("value_template"):
            shown[key] = Template(template).render(value=payload, value_json=json.loads(payload))
            assert Template(template).render(value="") == "None"
    assert all(shown.values())
    assert [shown[f"A1_{key}"] for key in ("seeds", "germinated", "t50_coolbear")] == [
        "10",
        "0",
        "None",
    ]
