"""Driving the daemon through two days in a minute or so."""

import shutil
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from sproutwatch.cameras.playback import SimulatedCamera
from sproutwatch.config import Config, MqttConfig, parse_config
from sproutwatch.daemon.service import Daemon
from sproutwatch.demo.truth import Score, score_results
from sproutwatch.errors import SproutwatchError
from sproutwatch.experiments.lifecycle import start_experiment, stop_experiment
from sproutwatch.mqtt.clients.watch import Watcher
from sproutwatch.reports.summary import write_outputs
from sproutwatch.results.builder import load_results
from sproutwatch.results.model import Results
from sproutwatch.store import outbox
from sproutwatch.store.alerts import open_alerts
from sproutwatch.store.database import DATABASE_NAME, Store
from sproutwatch.store.experiments import find_experiment
from sproutwatch.store.frames import next_frame_id
from sproutwatch.store.lock import hold_daemon_lock
from sproutwatch.store.published import written_summaries
from sproutwatch.store.state import Cursor, Folder
from sproutwatch.util.times import HOUR_S, Stamp

RIG_NAME = "demo"
_STEP_S = SimulatedCamera.STEP_H * HOUR_S
_MAX_STALL_S = 120


class SteppedClock:
    """A clock that stands still until it is moved, so that a slow computer misses no slot."""

    def __init__(self, start_s: float) -> None:
        self._start_s, self.elapsed_s = start_s, 0.0

    def now(self) -> Stamp:
        return Stamp(self._start_s + self.elapsed_s, self.elapsed_s, "demo", synced=True)


class Demo:
    """A simulated rig. Its `watcher` shows what has come back from the broker, and no more."""

    def __init__(
        self, out: Path, mqtt: MqttConfig, hours: float, seed: int, model: Path | None
    ) -> None:
        self._out, self._captures = out, int(hours * HOUR_S / _STEP_S) + 1
        self.watcher = Watcher(RIG_NAME)
        self.watcher.connect(mqtt)
        _clear_earlier_demo(out / "data")
        # It ends now, so that no timestamp lies in the future.
        self._clock = SteppedClock(time.time() // _STEP_S * _STEP_S - hours * HOUR_S)
        self.daemon = Daemon(_config(out, mqtt, seed), self._clock, model, tick_s=0.05)
        self._store = self.daemon.context.store
        Folder.update(self._store, demo=True)

    def run(self, refresh: Callable[[], None]) -> tuple[Results, Score]:
        now_s = self._clock.now().wall_s
        start_experiment(self._store, now_s, _STEP_S, name="Demo", sown_at_s=now_s)
        thread = threading.Thread(target=self.daemon.run, name="daemon")
        thread.start()
        try:
            self._drive(refresh)
        finally:
            self.daemon.stopping.set()
            thread.join()
            self.watcher.close()
        results = load_results(self._store, find_experiment(self._store))
        write_outputs(self._store, results, self._out)
        camera = self.daemon.capturer.camera
        assert isinstance(camera, SimulatedCamera)
        return results, score_results(results, camera.rig, camera.STEP_H)

    def _drive(self, refresh: Callable[[], None]) -> None:
        for capture in range(1, self._captures + 1):
            self._clock.elapsed_s = (capture - 1) * _STEP_S
            self._until(partial(self._is_ready_after, capture), refresh)
        experiment_id = stop_experiment(self._store).id
        self._until(lambda: self._is_all_sent(experiment_id), refresh)

    def _is_ready_after(self, capture: int) -> bool:
        """The next frame is drawn while this one is analysed, but no further ahead."""
        return (
            next_frame_id(self._store) > capture and Cursor.read(self._store).frame >= capture - 1
        )

    def _is_all_sent(self, experiment_id: str) -> bool:
        written = written_summaries(self._store).get(experiment_id)
        states = self.watcher.rigs[RIG_NAME].dishes.values()
        arrived = all(state["capture"] == self._captures for state in states)
        return bool(written and written.ended) and arrived and not outbox.count_waiting(self._store)

    def _until(self, condition: Callable[[], bool], refresh: Callable[[], None]) -> None:
        deadline_s = time.monotonic() + _MAX_STALL_S
        while not condition():
            if time.monotonic() > deadline_s:
                causes = "; ".join(alert.message for alert in open_alerts(self._store))
                raise SproutwatchError(f"the demo stalled: {causes}")
            self.watcher.follow(0.03)
            refresh()


def _config(out: Path, mqtt: MqttConfig, seed: int) -> Config:
    settings = {
        "rig": RIG_NAME,
        "data_dir": out / "data",
        "camera": {"backend": "simulated", "seed": seed},
        "model": {"threads": 1},  # the other core draws the frames
        "mqtt": mqtt,
        "web": {"port": 0},
    }
    return parse_config(settings, "the demo's settings")


def _clear_earlier_demo(folder: Path) -> None:
    if not folder.exists():
        return
    if not (folder / DATABASE_NAME).exists() or not Folder.read(Store(folder)).demo:
        raise SproutwatchError(f"{folder} is not from a demo; choose another --out")
    with hold_daemon_lock(folder):
        shutil.rmtree(folder)
