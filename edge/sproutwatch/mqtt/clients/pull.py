"""Fetching every rig's summaries from a broker. Nothing that arrives is trusted."""

import re
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import AwareDatetime, BaseModel, Field, ValidationError

from sproutwatch.config import MqttConfig
from sproutwatch.errors import SproutwatchError
from sproutwatch.germination.counting import CountSchedule
from sproutwatch.mqtt.connection import Connection
from sproutwatch.mqtt.topics import ROOT, Topics
from sproutwatch.reports.tables.dishes import dishes_sheet
from sproutwatch.results.summary import parse_summary, read_summary
from sproutwatch.util.files import natural_order, write_atomically
from sproutwatch.util.tables import csv_text
from sproutwatch.util.times import HOUR_S, format_duration, iso_utc

MAX_PAYLOAD_MB = 20
RIG_COLUMNS = ("rig", "state", "experiment", "last_good_frame_at", "summaries", "new", "problems")
# These names become folders, so they can hold no dot and no separator.
_NAME = "[A-Za-z0-9][A-Za-z0-9_-]{0,63}"
_TOPIC = re.compile(f"{ROOT}/({_NAME})/(availability|status|summary/({_NAME}))")
_QUIET_S = 0.3
_FEW_SUMMARIES = 100
_STALE_INTERVALS = 3
# A day between summaries, and two hours for the clocks to change and the rig to write it.
_STALE_SUMMARY_S = 26 * HOUR_S


class _Experiment(BaseModel):
    id: str
    name: str = ""
    running: bool


class _Alert(BaseModel):
    message: str


class _Status(BaseModel):
    """What `pull` needs of a status, so that it can read rigs of other versions."""

    at: AwareDatetime
    interval_s: float = Field(gt=0, lt=1e9)
    experiment: _Experiment | None = None
    last_good_frame_at: AwareDatetime | None = None
    night: bool = False
    next_capture_at: AwareDatetime | None = None
    alerts: list[_Alert] = []


@dataclass
class Rig:
    """What the broker knows of a rig. `made_s` is when each experiment's summary was made."""

    online: bool | None = None
    status: _Status | None = None
    made_s: dict[str, float] = field(default_factory=dict)
    new: set[str] = field(default_factory=set)

    def delays(self, now_s: float) -> list[str]:
        if (status := self.status) is None:
            return ["it has no readable status"]
        allowed_s = _STALE_INTERVALS * status.interval_s
        due_s = (status.next_capture_at or status.at).timestamp()
        ages_s = {}
        if now_s > due_s + allowed_s:
            ages_s["its last status"] = now_s - status.at.timestamp()
        good_s = status.last_good_frame_at.timestamp() if status.last_good_frame_at else now_s
        if now_s - good_s > (max(_STALE_SUMMARY_S, allowed_s) if status.night else allowed_s):
            ages_s["its last good picture"] = now_s - good_s
        if status.experiment and status.experiment.running:
            age_s = now_s - self.made_s.get(status.experiment.id, now_s)
            if age_s > _STALE_SUMMARY_S:
                ages_s["its summary"] = age_s
        return [f"{what} is {format_duration(round(s, -1))} old" for what, s in ages_s.items()]

    def row(self, name: str, now_s: float) -> list:
        """The rig's cells under `RIG_COLUMNS`."""
        delays, status = self.delays(now_s), self.status
        state = "offline" if self.online is False else "stale" if delays else "online"
        if self.online is None and status is None:
            state, delays = "unknown", ["the broker knows nothing of its state"]
        running = status and status.experiment and status.experiment.running and status.experiment
        good_at = status and status.last_good_frame_at
        problems = [*delays, *(alert.message for alert in (status.alerts if status else []))]
        return [
            *(name, state, _printable(running.name or running.id) if running else ""),
            iso_utc(good_at.timestamp()) if good_at else None,
            *(len(self.made_s), len(self.new), _printable("; ".join(problems))),
        ]


class Pull:
    """Saves summaries as `<folder>/<rig>/<experiment>/summary.json`, and never deletes one."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.rigs: dict[str, Rig] = defaultdict(Rig)
        self._warnings: dict[str, None] = {}
        self._heard_s = 0.0

    @property
    def warnings(self) -> list[str]:
        return list(self._warnings)

    def fetch(self, config: MqttConfig) -> None:
        """Read every rig's status and summaries from the broker.

        A broker drops what overflows a client's queue, so this asks for one rig at a time. At QoS 0
        nothing waits for an acknowledgement: the answer to each subscription comes after all the
        retained messages of the one before.
        """
        connection, anyone = Connection(config, on_message=self._receive), Topics("+")
        try:
            self._read(connection, [anyone.availability, anyone.status])
            self._read(connection, [Topics(name).summary("+") for name in self.rigs])
            # While it is cheap, look too for summaries whose rig has been cleared from the broker.
            if sum(len(rig.made_s) for rig in self.rigs.values()) < _FEW_SUMMARIES:
                self._read(connection, [anyone.summary("+")])
        finally:
            connection.close()

    def write_tables(self, now_s: float) -> list[list]:
        """Write `dishes.csv` of all the summaries, and `rigs.csv`, whose rows it returns."""
        header, rows = dishes_sheet([], CountSchedule())
        for path in sorted(self.folder.glob("*/*/summary.json"), key=natural_order):
            name = path.parent.parent.name
            self.rigs.setdefault(name, Rig())
            try:
                summary = read_summary(path).model_copy(update={"rig": name})
                rows += dishes_sheet([summary], CountSchedule())[1]
            except SproutwatchError as error:
                self._warn(f"{error}; it is left out")
        rigs = [self.rigs[name].row(name, now_s) for name in sorted(self.rigs, key=natural_order)]
        _write_if_changed(self.folder / "dishes.csv", csv_text(header, rows).encode())
        _write_if_changed(self.folder / "rigs.csv", csv_text(RIG_COLUMNS, rigs).encode())
        return rigs

    def _read(self, connection: Connection, filters: list[str]) -> None:
        for topic_filter in [*filters, f"{ROOT}/nobody/summary/nothing"]:
            connection.subscribe(topic_filter, qos=0)
        # Brokers other than Mosquitto may still be sending.
        self._heard_s = time.monotonic()
        while time.monotonic() < self._heard_s + _QUIET_S:
            connection.pump(_QUIET_S / 3)

    def _receive(self, topic: str, payload: bytes, retained: bool) -> None:
        try:
            if payload:
                self._take(topic, payload)
        except SproutwatchError as error:
            self._warn(f"{error}; it is left out")
        if retained:  # live messages never cease, so they do not prolong the wait
            self._heard_s = time.monotonic()

    def _take(self, topic: str, payload: bytes) -> None:
        if not (match := _TOPIC.fullmatch(topic)):
            raise SproutwatchError(f"{topic} is not a topic that a rig would use")
        if len(payload) > MAX_PAYLOAD_MB * 10**6:
            raise SproutwatchError(f"{topic} is larger than the limit of {MAX_PAYLOAD_MB} MB")
        name, kind, experiment_id = match.groups()
        if experiment_id:
            self._save(topic, name, experiment_id, payload)
        elif kind == "availability":
            self.rigs[name].online = {b"online": True, b"offline": False}.get(payload)
        else:
            self.rigs[name].status = None
            with suppress(ValidationError):  # the rig's row says so
                self.rigs[name].status = _Status.model_validate_json(payload)

    def _save(self, topic: str, name: str, experiment_id: str, payload: bytes) -> None:
        summary, path = parse_summary(payload, topic), self.folder / name / experiment_id
        if summary.experiment_id != experiment_id:
            raise SproutwatchError(f"{topic} holds the summary of another experiment")
        path /= "summary.json"
        self.rigs[name].made_s[experiment_id] = summary.made_at.timestamp()
        with suppress(SproutwatchError, FileNotFoundError):
            if path.read_bytes() != payload and read_summary(path).progress > summary.progress:
                self._warn(f"{topic} is older than the copy here, which is kept")
                return
        if _write_if_changed(path, payload):
            self.rigs[name].new.add(experiment_id)

    def _warn(self, text: str) -> None:
        self._warnings[_printable(text)] = None


def _write_if_changed(path: Path, content: bytes) -> bool:
    if changed := not path.is_file() or path.read_bytes() != content:
        write_atomically(path, content)
    return changed


def _printable(text: str) -> str:
    """Others' text without its control characters, which a terminal would obey."""
    return "".join(mark if mark.isprintable() else " " for mark in text[:500])
