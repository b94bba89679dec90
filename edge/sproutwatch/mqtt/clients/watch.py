"""The rigs on a broker as a terminal shows them."""

import json
import re
import time
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from rich.console import Group, RenderableType
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from sproutwatch.config import MqttConfig
from sproutwatch.errors import SproutwatchError
from sproutwatch.flags import DishFlag
from sproutwatch.mqtt.connection import Connection
from sproutwatch.mqtt.topics import Topics
from sproutwatch.util.times import format_hours

_BAR_CELLS = 12
_MAX_SETTLING_S = 3
_QUIET_FLAGS = (DishFlag.TIME_ZERO_ASSUMED, DishFlag.PROVISIONAL)


@dataclass
class RigView:
    availability: str = "unknown"
    status: dict[str, Any] = field(default_factory=dict)
    dishes: dict[str, dict[str, Any]] = field(default_factory=dict)


class Watcher:
    """Follows the rigs on a broker. `changes` rises whenever there is something new to draw."""

    def __init__(self, rig: str = "+") -> None:
        if not re.fullmatch(r"\+|[\w-]+", rig):
            raise SproutwatchError(f"{rig!r} is not a rig's name")
        self._topics, self._problem = Topics(rig), ""
        self.rigs: dict[str, RigView] = defaultdict(RigView)
        self.changes = 0

    def connect(self, config: MqttConfig) -> None:
        """Subscribe, and take in the retained state."""
        self._config, self._connection = config, Connection(config, on_message=self.take)
        topics = self._topics
        # The last brings nothing, but Mosquitto answers it after the others' retained messages.
        for topic in (topics.availability, topics.status, topics.state("+"), topics.state("none")):
            self._connection.subscribe(topic, qos=0)
        changes, deadline_s = -1, time.monotonic() + _MAX_SETTLING_S
        while changes != self.changes and time.monotonic() < deadline_s:
            changes = self.changes
            self._connection.pump(0.3)

    def follow(self, wait_s: float) -> None:
        """Take in what arrives within `wait_s`. A lost broker is shown, and tried again."""
        try:
            if self._problem:
                self.connect(self._config)
                self._problem, self.changes = "", self.changes + 1
            self._connection.pump(wait_s)
        except SproutwatchError as error:
            self._problem, self.changes = f"{error}; this is not live", self.changes + 1
            time.sleep(max(wait_s, 1))

    def close(self) -> None:
        self._connection.close()

    def take(self, topic: str, payload: bytes, retained: bool = False) -> None:
        _, rig, kind, *rest = topic.split("/")
        self.changes += 1
        if kind == "availability":
            self.rigs[rig].availability = "online" if payload == b"online" else "offline"
        elif kind == "status":
            self.rigs[rig].status = _fields(payload)
        elif (state := _fields(payload)) and re.fullmatch(r"[A-Z]\d\d?", rest[0]):
            self.rigs[rig].dishes[rest[0]] = state
        else:
            self.rigs[rig].dishes.pop(rest[0], None)

    def __rich__(self) -> RenderableType:
        views = [_rig_panel(name, view) for name, view in sorted(self.rigs.items())]
        problem = [Text(self._problem, "bold yellow")] if self._problem else []
        empty = [] if views else [Text("No rig has published to this broker yet.")]
        return Group(*problem, *views, *empty)


def _fields(payload: bytes) -> dict[str, Any]:
    """A payload's fields: none if it is empty, which clears a topic, or is not ours."""
    try:
        fields = json.loads(payload)
    except ValueError:
        return {}
    return fields if isinstance(fields, dict) and fields.get("schema") == 1 else {}


def _plain(text: object, style: str = "") -> Text:
    return Text(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", str(text)), style, no_wrap=True)


def _rig_panel(name: str, view: RigView) -> Panel:
    experiment = view.status.get("experiment") or {}
    title = [
        name,
        view.availability,
        experiment.get("name") or experiment.get("id") or "no experiment",
    ]
    if view.dishes:
        latest = max(view.dishes.values(), key=lambda state: state.get("capture", 0))
        title += [f"capture {latest.get('capture')}", _hours(latest.get("hours"))]
    alerts = [
        _plain(f"! {alert.get('message')}", "bold yellow")
        for alert in view.status.get("alerts", [])
    ]
    for alert in alerts:
        alert.no_wrap = False
    body = _grid(view.dishes) if view.dishes else Text("No dishes yet.")
    return Panel(Group(body, *alerts), title=_plain(" · ".join(title)), title_align="left")


def _grid(dishes: dict[str, dict[str, Any]]) -> Table:
    columns = range(1, max(int(name[1:]) for name in dishes) + 1)
    table = Table.grid(padding=(0, 2), expand=True)
    for _ in columns:
        table.add_column(ratio=1)
    for row in sorted({name[0] for name in dishes}):
        table.add_row(*(_cell(f"{row}{index}", dishes.get(f"{row}{index}")) for index in columns))
    return table


def _cell(name: str, state: dict[str, Any] | None) -> RenderableType:
    if state is None:
        return Text(f"{name} –", "dim")
    percent = state.get("germ_percent")
    filled = round((percent or 0) / 100 * _BAR_CELLS)
    count = f"{_whole(state.get('germinated'))}/{_whole(state.get('seeds'))}"
    flags = [flag for flag in state.get("flags", []) if flag not in _QUIET_FLAGS]
    return Group(
        _plain(
            f"{name} {count}{'?' if state.get('provisional') else ''} {_whole(percent)}%",
            "bold",
        ),
        Text.assemble(("█" * filled, "cyan"), ("░" * (_BAR_CELLS - filled), "dim")),
        _plain(f"mean {_hours(state.get('mean_germ_time'))}"),
        _plain(f"t50  {_hours(state.get('t50_coolbear'))}"),
        _plain(" ".join(flags), "yellow"),
    )


def _whole(value: object) -> str:
    return f"{value:.0f}" if isinstance(value, int | float) else "–"


def _hours(value: object) -> str:
    return f"{format_hours(value) if isinstance(value, int | float) else '–'} h"
