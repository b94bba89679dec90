"""The real daemon in a process of its own, on a folder camera and a real broker."""

import json
import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from functools import cache
from pathlib import Path

from sproutwatch.flags import AlertKind
from sproutwatch.mqtt.local_status import local_status
from sproutwatch.results.builder import load_results
from sproutwatch.scenes.timelapse import Rig
from sproutwatch.store.database import Store
from sproutwatch.store.experiments import find_experiment
from sproutwatch.util.images import encode_jpeg
from support.broker import free_port, wait_for

_WITH_FILE_CLOCK = Path(__file__).with_name("daemon_with_file_clock.py")


@cache
def _simulated_rig(seed, grid):
    return Rig(seed, grid)


@cache
def picture(hour, grid=(1, 1), seed=1):
    return encode_jpeg(_simulated_rig(seed, grid).frame(hour))


class RigProcess:
    """Change `settings` before `start`. A capture happens only when `feed` has left a picture."""

    def __init__(self, folder, port=None, grid=(1, 1), name="bench-1"):
        self.folder, self.grid, self.process, self.fed = folder, grid, None, 0
        self.data, self.config = folder / "data", folder / "config.toml"
        (folder / "camera").mkdir(parents=True)
        self.environment = {}
        self.settings = {
            "rig": name,
            "data_dir": str(self.data),
            "capture.interval": "0.2s",
            "camera.backend": "folder",
            "camera.path": "camera",
            "dishes.grid": f"{grid[0]}x{grid[1]}",
            "model.threads": 1,
            "mqtt.host": "127.0.0.1",
            "mqtt.port": port or free_port(),
            "web.enabled": False,
        }

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process:
            self.kill()

    def feed(self, *pictures):
        """Each is an hour of the simulated rig, or a file's bytes."""
        for item in pictures:
            self.fed += 1
            hidden = self.folder / "camera" / ".next"
            hidden.write_bytes(item if isinstance(item, bytes) else picture(item, self.grid))
            hidden.rename(hidden.with_name(f"{self.fed:04d}.jpg"))

    def write_config(self):
        lines = [f"{key} = {json.dumps(value)}\n" for key, value in self.settings.items()]
        self.config.write_text("".join(lines))
        return self.config

    def set_clock(self, **reading):
        """Before `start`, this makes the daemon read its clock from a file."""
        (self.folder / "next-clock").write_text(json.dumps(reading))
        (self.folder / "next-clock").rename(self.folder / "clock.json")

    def start(self):
        command = [sys.executable, "-m", "sproutwatch", "run", "--config", self.write_config()]
        if (self.folder / "clock.json").exists():
            command = [sys.executable, _WITH_FILE_CLOCK, self.config, self.folder / "clock.json"]
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(command, stderr=log, env=os.environ | self.environment)
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process = None

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        assert self.process.wait(60) == 0, self.log
        self.process = None

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def query(self, sql):
        """One value, or None while the daemon has not made its tables. Bad SQL is an error."""
        if not (self.data / "sproutwatch.db").exists():
            return None
        with closing(sqlite3.connect(self.data / "sproutwatch.db", timeout=30)) as connection:
            tables = connection.execute("SELECT name FROM sqlite_master").fetchall()
            if ("frames",) not in tables:
                return None
            return (connection.execute(sql).fetchone() or [None])[0]

    @property
    def saved(self):
        return self.query("SELECT count(*) FROM frames") or 0

    def wait_until_saved(self):
        wait_for(lambda: self.saved >= self.fed, "the captures")

    def wait_until_analysed(self):
        sql = "SELECT json_array(experiment, coalesce(frame, 0)) FROM cursor"

        def done():
            assert self.process.poll() is None, self.log
            experiment, frame = json.loads(self.query(sql) or "[null, 0]")
            latest = self.query("SELECT id FROM experiments ORDER BY position DESC")
            return frame >= self.fed and experiment == latest

        wait_for(done, "the analysis", 90 + self.fed)

    def alert(self, kind):
        where = f"closed_s IS NULL AND kind = '{AlertKind(kind)}'"
        return self.query(f"SELECT message FROM alerts WHERE {where}")

    def wait_for_alert(self, kind, saying):
        """Until `sproutwatch status` gives it. An open alert's message may change."""

        def shown():
            with closing(Store(self.data)) as store:
                alerts = local_status(store)["alerts"]
            return any(one["kind"] == kind and saying in one["message"] for one in alerts)

        wait_for(lambda: self.alert(kind) and shown(), f"the alert {kind} to say {saying!r}")

    def wait_for_all_clear(self, kind):
        wait_for(lambda: not self.alert(kind), f"the end of the alert {kind}")

    def results(self, experiment=None):
        store = Store(self.data)
        return load_results(store, find_experiment(store, experiment))


def captures_received(subscriber, dish="A1"):
    """Capture numbers in the order in which each first arrived."""
    return list(dict.fromkeys(state["capture"] for state in subscriber.json(f"/{dish}/state")))


def calls(results):
    """What was concluded, without the hours, which follow the real clock."""
    return [
        (dish.name, seed.x, seed.y, seed.onset_frame, seed.observations.logits.tolist())
        for dish in results.dishes
        for seed in dish.seeds
    ]
