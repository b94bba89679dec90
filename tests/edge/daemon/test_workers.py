"""The daemon's workers, stepped in this process."""

import os
import socket
import subprocess
import sys
import threading
from dataclasses import replace
from pathlib import Path

import pytest

from sproutwatch.config import parse_config
from sproutwatch.daemon.service import Daemon
from sproutwatch.daemon.worker import Worker
from sproutwatch.daemon.workers.retention import RetentionWorker
from sproutwatch.daemon.workers.summary import SummaryWorker
from sproutwatch.demo.run import SteppedClock
from sproutwatch.errors import SproutwatchError
from sproutwatch.experiments.lifecycle import start_experiment
from sproutwatch.flags import AlertKind
from sproutwatch.store import outbox
from sproutwatch.store.alerts import open_alerts
from sproutwatch.store.frames import list_frames
from sproutwatch.store.published import written_summaries
from sproutwatch.store.state import Folder
from support.bench import DARK, Bench, Dish
from support.broker import free_port
from support.stores import START_S

ROOT = Path(__file__).parents[3]
STEADY, OTHER = Dish(312 + 312j, [None] * 8), Dish(936 + 312j, [None] * 8)


def kinds(bench):
    return [alert.kind for alert in open_alerts(bench.store)]


@pytest.mark.parametrize(
    ("kind", "cell", "shown"),
    [
        ("dish_missing", "A2", lambda: []),
        ("dish_unclear", "A2", lambda: [OTHER.detected("A2", 0, quality=DARK)]),
        ("dish_disturbed", "A2", lambda: [OTHER.detected("A2", 0, turn_deg=40)]),
        (
            "no_seeds",
            "A3",
            lambda: [
                OTHER.detected("A2", 0),
                replace(OTHER, centre=1560 + 312j).detected("A3", 0, hidden=range(8)),
            ],
        ),
    ],
)
def test_an_alert_names_its_dish_and_closes_by_itself(tmp_path, kind, cell, shown):
    bench, steady = Bench(tmp_path), STEADY.detected("A1", 0)
    for hour in range(8):
        bench.capture(hour, steady, OTHER.detected("A2", 0))
    bench.capture(8, steady, *shown())
    assert kinds(bench) == (["dish_disturbed"] if kind == "dish_disturbed" else [])
    bench.capture(9, steady, *shown())
    [alert] = open_alerts(bench.store)
    assert alert.kind == kind and cell in alert.message
    for hour in range(10, 14):
        bench.capture(hour, steady, OTHER.detected("A2", 0))
    told = [(event["type"], event["kind"]) for event in bench.events]
    assert told == [("alert_opened", kind), ("alert_closed", kind)]


def test_a_kind_of_alert_is_open_once_whoever_raises_it(tmp_path):
    bench = Bench(tmp_path)
    bench.context.set_alerts("camera", {AlertKind.CAPTURE_FAILED: "no picture"})
    Worker("capture", bench.context, lambda: 1 / 0, 1).step_once()
    assert kinds(bench) == ["capture_failed"]


def test_old_pictures_are_deleted_unless_an_experiment_needs_them(tmp_path):
    def kept():
        return [f.id for f in list_frames(bench.store) if (tmp_path / f.path).exists()]

    bench = Bench(tmp_path, 24, storage={"keep_days": 2})
    for day in range(9):
        if day == 4:
            bench.post("/stop")
            start_experiment(bench.store, START_S + day * 86400, 86400)
        bench.capture(24 * day, STEADY.detected("A1", 0))
        RetentionWorker(bench.context).step()
        if day == 4:
            assert kept() == [3, 4, 5]
    assert kept() == [4, 5, 6, 7, 8, 9]  # the ended one's last, and all of the running one's
    assert [frame.id for frame in list_frames(bench.store) if frame.pruned] == [1, 2, 3]


def test_a_summary_that_keeps_failing_holds_up_no_other(tmp_path):
    bench, ids = Bench(tmp_path), []
    for hour in range(2):
        if hour:
            start_experiment(bench.store, START_S, 3600)
        bench.capture(hour)
        ids.append(bench.post("/stop")["id"])
    (tmp_path / "summaries").mkdir()
    (tmp_path / "summaries" / ids[1]).write_text("in the way")
    worker = SummaryWorker(bench.context)
    with pytest.raises(SproutwatchError):
        worker.step()
    assert worker.step()
    assert list(written_summaries(bench.store)) == ids[:1]


def daemon_of(folder, **settings):
    stated = {
        "data_dir": folder,
        "web": {"enabled": False},
        "mqtt": {"host": "127.0.0.1", "port": free_port()},
    }
    stated["camera"] = {"backend": "folder", "path": folder / "camera"}
    return Daemon(parse_config(stated | settings, "test"), SteppedClock(START_S), tick_s=0.02)


def test_a_renamed_rig_clears_its_old_topics_and_keeps_their_state(tmp_path):
    bench = Bench(tmp_path)
    Folder.update(bench.store, rig="bench")
    bench.capture(0, STEADY.detected("A1", 0))
    state = outbox.retained_payload(bench.store, "sproutwatch/bench/dish/A1/state")
    daemon_of(tmp_path, rig="cellar")
    sent = {m.topic: m.payload for m in outbox.next_messages(bench.store, 99)}
    assert sent["sproutwatch/bench/dish/A1/state"] == b""
    assert sent["sproutwatch/cellar/dish/A1/state"] == state
    assert outbox.retained_topics(bench.store, "sproutwatch/bench/") == []


def test_the_watchdog_is_not_fed_while_a_worker_hangs(tmp_path, monkeypatch):
    monkeypatch.setattr("sproutwatch.daemon.worker._MAX_RETRY_S", 0.1)
    monkeypatch.setattr("sproutwatch.daemon.service.MAX_SUMMARY_S", 1)
    monkeypatch.setenv("NOTIFY_SOCKET", address := f"@sproutwatch-watchdog-{os.getpid()}")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(address.replace("@", "\0"))
        daemon = daemon_of(tmp_path)
        thread = threading.Thread(target=daemon.run)
        thread.start()
        try:
            systemd.settimeout(30)
            assert [systemd.recv(99) for _ in range(2)] == [b"READY=1", b"WATCHDOG=1"]
            with daemon.context.store.transaction():  # no worker can go on without the store
                systemd.settimeout(1)
                with pytest.raises(TimeoutError):
                    for _ in range(100):
                        systemd.recv(99)
            systemd.settimeout(30)
            assert systemd.recv(99) == b"WATCHDOG=1"
        finally:
            daemon.stopping.set()
            thread.join()


def test_the_daemon_imports_neither_scipy_nor_matplotlib(tmp_path):
    code = f"""
import sys
import sproutwatch.daemon.service
from pathlib import Path
from support.bench import Bench, Dish
bench, dish = Bench(Path({str(tmp_path)!r})), Dish(312 + 312j, [1, 2, None])
bench.post("/details", dishes={{"A1": {{"treatment": "water"}}}})
for hour in range(8):
    bench.capture(hour, dish.detected("A1", hour))
assert bench.events
print(*sys.modules)"""
    modules = subprocess.check_output([sys.executable, "-c", code], text=True, cwd=ROOT).split()
    assert not {"scipy", "matplotlib"} & set(modules)
