"""Home Assistant's discovery: one retained message that describes the rig and its dishes.

Home Assistant deletes an entity only when a message names it with nothing but its platform, and
only if it has loaded that entity since it started. So a dish that is gone is remembered, and when
Home Assistant next starts it is announced and deleted once more, in case that was missed.
"""

import json
from collections.abc import Collection
from typing import Any

from sproutwatch import __version__
from sproutwatch.mqtt.topics import Topics
from sproutwatch.store import outbox
from sproutwatch.store.database import Store
from sproutwatch.store.state import Discovery
from sproutwatch.util.files import natural_order

BIRTH_TOPIC = "homeassistant/status"
_DEVICES = "homeassistant/device/"

Component = dict[str, Any]
_COUNT = {"state_class": "measurement", "unit_of_measurement": "seeds"}
_HOURS = {"state_class": "measurement", "unit_of_measurement": "h", "icon": "mdi:timer-sand"}
_HOURS_SHOWN = _HOURS | {"suggested_display_precision": 1}
_DISH_SENSORS: dict[str, Component] = {
    "germ_percent": {
        "name": "germination",
        "state_class": "measurement",
        "unit_of_measurement": "%",
        "suggested_display_precision": 0,
        "icon": "mdi:sprout",
    },
    "germinated": {"name": "germinated", "icon": "mdi:sprout-outline", **_COUNT},
    "seeds": {"name": "seeds", "icon": "mdi:seed", **_COUNT},
    "mean_germ_time": {"name": "mean germination time", **_HOURS_SHOWN},
    "t50_coolbear": {"name": "t50", **_HOURS_SHOWN},
}
_DIAGNOSTIC = {"entity_category": "diagnostic"}
_RIG_SENSORS: dict[str, tuple[str, Component]] = {
    "experiment": (
        "(value_json.experiment.name or value_json.experiment.id)[:200]"
        " if value_json.experiment else None",
        {"name": "Experiment", "icon": "mdi:flask"},
    ),
    "alerts": (
        "value_json.alerts | map(attribute='kind') | join(', ') | truncate(250) or 'none'",
        {"name": "Alerts", "icon": "mdi:bell"},
    ),
    "next_capture": (
        "value_json.next_capture_at",
        {"name": "Next capture", "device_class": "timestamp"},
    ),
    "last_good_frame": (
        "value_json.last_good_frame_at",
        {"name": "Last good frame", "device_class": "timestamp", **_DIAGNOSTIC},
    ),
    "frames_waiting": ("value_json.frames_waiting", {"name": "Frames waiting", **_DIAGNOSTIC}),
    "disk_free": (
        "value_json.disk.free_mb",
        {"name": "Disk free", "device_class": "data_size", "unit_of_measurement": "MB"}
        | _DIAGNOSTIC,
    ),
    "disk_days": (
        "value_json.disk.days_left",
        {"name": "Disk lasts", "unit_of_measurement": "d", **_DIAGNOSTIC},
    ),
}


def discovery_topic(topics: Topics) -> str:
    return f"{_DEVICES}sproutwatch_{topics.rig}/config"


def sync_discovery(store: Store, topics: Topics, enabled: bool, settled: bool = True) -> None:
    """Describe the dishes that have a state, and queue that if it has changed.

    Until a new experiment has `settled` on its dishes the old ones stay, or each start would
    delete entities only to make them again.
    """
    topic = discovery_topic(topics)
    with store.transaction():
        for stale in set(outbox.retained_topics(store, _DEVICES)) - ({topic} if enabled else set()):
            outbox.enqueue(store, stale, b"", retain=True)
        if not enabled:
            return
        before = Discovery.read(store)
        dishes = _dishes_with_state(store, topics) | set(() if settled else before.dishes)
        if removed := set(before.dishes) - dishes:
            outbox.enqueue(store, topic, describe_rig(topics, dishes, removed), retain=True)
        if (payload := describe_rig(topics, dishes)) != outbox.retained_payload(store, topic):
            outbox.enqueue(store, topic, payload, retain=True)
            gone = {*before.gone, *removed} - dishes
            Discovery.update(store, dishes=sorted(dishes), gone=sorted(gone))


def greet_home_assistant(store: Store, topics: Topics) -> None:
    """Tell a Home Assistant that has just started of the deletions that it may have missed."""
    topic = discovery_topic(topics)
    with store.transaction():
        known = Discovery.read(store)
        if known.gone and (current := outbox.retained_payload(store, topic)):
            dishes, gone = known.dishes, known.gone
            again = describe_rig(topics, dishes + gone), describe_rig(topics, dishes, gone)
            for payload in (*again, current):
                outbox.enqueue(store, topic, payload, retain=True)
            Discovery.update(store, gone=[])


def describe_rig(topics: Topics, dishes: Collection[str], removed: Collection[str] = ()) -> bytes:
    device_id, components = f"sproutwatch_{topics.rig}", _rig_components(topics)
    for dish in sorted(dishes, key=natural_order):
        components |= _dish_components(topics, dish)
    for key, component in components.items():
        component["unique_id"] = f"{device_id}_{key}"
        if key != "online":
            component["availability_topic"] = topics.availability
    for dish in sorted(removed):
        parts = _dish_components(topics, dish).items()
        components |= {key: {"platform": part["platform"]} for key, part in parts}
    software = {"name": "Sproutwatch", "sw_version": __version__}
    device = {"identifiers": [device_id], "name": f"Sproutwatch {topics.rig}"}
    device |= {"model": "Germination rig", "sw_version": __version__}
    return json.dumps({"device": device, "origin": software, "components": components}).encode()


def _dishes_with_state(store: Store, topics: Topics) -> set[str]:
    return {topics.dish_of(topic) for topic in outbox.retained_topics(store, topics.dishes)}


def _template(expression: str, otherwise: str = "None") -> str:
    """A cleared topic must read as unknown. Left to itself, a sensor would keep its old number."""
    return f"{{{{ ({expression}) if value else {otherwise} }}}}"


def _sensor(topic: str, expression: str, details: Component) -> Component:
    source = {"state_topic": topic, "value_template": _template(expression)}
    return {"platform": "sensor", **source, **details}


def _rig_components(topics: Topics) -> dict[str, Component]:
    components = {key: _sensor(topics.status, *sensor) for key, sensor in _RIG_SENSORS.items()}
    components["problem"] = _sensor(topics.status, "'ON' if value_json.alerts else 'OFF'", {}) | {
        "platform": "binary_sensor",
        "name": "Problem",
        "device_class": "problem",
        "json_attributes_topic": topics.status,
        "json_attributes_template": _template("{'alerts': value_json.alerts} | tojson", "'{}'"),
    }
    components["online"] = {
        "platform": "binary_sensor",
        "name": "Online",
        "device_class": "connectivity",
        "state_topic": topics.availability,
        "payload_on": "online",
        "payload_off": "offline",
        **_DIAGNOSTIC,
    }
    return components


def _dish_components(topics: Topics, dish: str) -> dict[str, Component]:
    state = topics.state(dish)
    components = {
        f"{dish}_{key}": _sensor(
            state, f"value_json.{key}", about | {"name": f"{dish} {about['name']}"}
        )
        for key, about in _DISH_SENSORS.items()
    }
    # What a number must be read with: the flags, and the grid and end time of the indices.
    components[f"{dish}_germ_percent"] |= {
        "json_attributes_topic": state,
        "json_attributes_template": _template("value", "'{}'"),
    }
    picture = {"platform": "image", "name": f"{dish} picture", "image_topic": topics.image(dish)}
    return components | {f"{dish}_picture": picture}
