"""Faults of camera, disk and model: nothing saved is lost, and the status names the cause."""

import os
import shutil
import socket
import subprocess

import numpy as np
import pytest

from sproutwatch.store.database import Store
from sproutwatch.store.frames import list_frames
from sproutwatch.util.images import encode_jpeg
from sproutwatch.vision.model import SHIPPED_MODEL
from support.broker import wait_for
from support.command import refusal, sproutwatch, succeed
from support.rig import captures_received, picture
from tests.edge.cameras.hardware import FakeCamera


def test_a_hung_camera_is_killed_and_tried_again_within_the_slot(rig):
    camera = FakeCamera(rig.folder, picture(0))
    rig.environment |= camera.environment
    rig.settings |= camera.settings | {"camera.timeout": "2s", "capture.interval": "1h"}
    rig.set_clock(wall_s=1.8e9, monotonic_s=0, boot_id="a", synced=True)
    camera.set(hang=True)
    rig.start()
    wait_for(lambda: "capture failed" in rig.log)
    rig.set_clock(wall_s=1.8e9 + 60, monotonic_s=60, boot_id="a", synced=True)
    rig.wait_for_alert("capture_failed", "did not answer within 2 s")
    camera.set(hang=False)
    rig.kill()
    rig.settings["camera.timeout"] = "30s"
    rig.start()
    wait_for(lambda: rig.saved == 1)
    rig.wait_for_all_clear("capture_failed")
    assert rig.query("SELECT count(*) FROM gaps") == 0


def test_exposure_stays_locked_across_a_restart(rig):
    camera = FakeCamera(rig.folder, picture(0))
    rig.environment |= camera.environment
    rig.settings |= camera.settings
    succeed("experiment", "start", "--config", rig.write_config())
    rig.start()
    wait_for(lambda: rig.saved >= 1)
    rig.kill()
    camera.set(light=1.2)
    before = rig.saved
    rig.start()
    wait_for(lambda: rig.saved > before + 1)
    used = [frame.camera["settings"]["exposure_us"] for frame in list_frames(Store(rig.data))]
    assert set(used) == {10_000}


def test_damaged_and_dark_frames_are_kept_flagged_and_give_no_evidence(rig, subscriber):
    whole, black = picture(1), encode_jpeg(np.zeros((648, 648, 3), np.uint8))
    rig.feed(0, 0.5, whole[: len(whole) // 2], 1)
    rig.start().wait_until_analysed()
    assert not rig.query("SELECT count(*) FROM alerts WHERE kind = 'no_good_frame'")
    rig.feed(bytes(len(whole)), whole[:9000] + bytes(8192) + whole[17192:])
    rig.wait_for_alert("no_good_frame", "filled with zeros")
    rig.feed(black, 40, 41, 42)
    rig.wait_until_analysed()
    assert not rig.alert("no_good_frame")
    [dish] = rig.results().dishes
    assert [visit.frame for visit in dish.frames if not visit.flaw] == [1, 2, 4, 8, 9, 10]
    assert dish.seed_count == 10
    assert len(list((rig.data / "frames").iterdir())) == 10
    wait_for(lambda: captures_received(subscriber) == list(range(1, 11)))
    assert "bad_frame" in subscriber.wait_for("/state", capture=3)["flags"]
    events = {event["id"]: event for event in subscriber.json("/event")}
    changes = [e["type"] for e in events.values() if e.get("kind") == "no_good_frame"]
    assert changes == ["alert_opened", "alert_closed"]


def _model_that_throws(path):
    onnx = pytest.importorskip("onnx")
    model = onnx.load(SHIPPED_MODEL)
    for node in model.graph.node:
        node.input[:] = ["reshaped" if name == "image" else name for name in node.input]
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.array([1, -1, 608, 3]), "shape"))
    model.graph.node.insert(0, onnx.helper.make_node("Reshape", ["image", "shape"], ["reshaped"]))
    onnx.save(model, path)
    return path


def test_capturing_goes_on_while_the_model_throws_and_analysis_catches_up(rig, subscriber):
    broken = _model_that_throws(rig.folder / "broken.onnx")
    config = rig.write_config()
    assert "does not run" in refusal("model", "install", broken, "--config", config)
    succeed("model", "install", SHIPPED_MODEL, "--config", config)
    [installed] = (rig.data / "models").iterdir()
    shutil.copyfile(broken, installed)
    rig.feed(0, 1, 2)
    rig.start().wait_until_saved()
    rig.wait_for_alert("analysis_failed", "does not run")
    assert "shipped" in succeed("model", "revert", "--config", config)
    wait_for(lambda: captures_received(subscriber) == [1, 2, 3])
    rig.wait_for_all_clear("analysis_failed")


def test_a_gpu_that_is_not_there_raises_an_alert(rig, subscriber):
    rig.settings["model.provider"] = "cuda"
    rig.feed(0)
    rig.start().wait_until_analysed()
    rig.wait_for_alert("gpu_missing", "no CUDAExecutionProvider")
    wait_for(
        lambda: any(s["provider"] == "CPUExecutionProvider" for s in subscriber.json("/status"))
    )


@pytest.fixture
def small_disk(tmp_path):
    folder = tmp_path / "disk"
    folder.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=12m", "tmpfs", folder]
    if subprocess.run(mount, capture_output=True, check=False).returncode:
        pytest.skip("mounting a small disk needs root")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


def _leave_free(disk, free_bytes):
    filler = disk / "filler"
    with filler.open("ab", buffering=0) as file:
        size = filler.stat().st_size + shutil.disk_usage(disk).free - free_bytes
        file.truncate(min(size, filler.stat().st_size))
        try:
            os.posix_fallocate(file.fileno(), 0, size)
        except OSError:
            assert free_bytes == 0


def test_a_filling_disk_shrinks_pictures_then_records_gaps_then_recovers(
    small_disk, rig, subscriber
):
    rig.data = small_disk / "data"
    rig.settings |= {"data_dir": str(rig.data), "storage.reserve_mb": 1}
    rig.feed(0, 1)
    rig.start().wait_until_analysed()
    rig.wait_for_alert("disk_low", "more days")
    _leave_free(small_disk, 2_500_000)
    rig.feed(2)
    rig.wait_until_analysed()
    shrunk = list_frames(Store(rig.data))[-1]
    assert shrunk.camera["only_dishes"]
    assert shrunk.size_bytes < 0.6 * len(picture(2))
    _leave_free(small_disk, 800_000)
    rig.wait_for_alert("disk_full", "disk is full")
    rig.feed(3)
    wait_for(lambda: rig.query("SELECT count(*) FROM gaps WHERE cause LIKE '%disk is full%'"))

    def database_is_stuck():
        _leave_free(small_disk, 0)  # again and again, since each commit's journal comes and goes
        return "database or disk is full" in rig.log or "I/O error" in rig.log

    wait_for(database_is_stuck)
    assert "disk is full" in succeed("status", "--config", rig.config)
    (small_disk / "filler").unlink()
    wait_for(lambda: captures_received(subscriber) == [1, 2, 3, 4])
    rig.wait_for_all_clear("disk_full")
    assert rig.query("PRAGMA integrity_check") == "ok"
    assert {state["seeds"] for state in subscriber.json("/state")} == {10}


def test_a_second_daemon_is_refused_and_systemd_hears_from_the_first(rig):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        address = f"sproutwatch-test-{os.getpid()}"
        systemd.bind(f"\0{address}")
        systemd.settimeout(60)
        rig.environment = {"NOTIFY_SOCKET": f"@{address}", "WATCHDOG_USEC": "300000"}
        rig.start()
        assert [systemd.recv(99) for _ in range(2)] == [b"READY=1", b"WATCHDOG=1"]
    assert "already using" in refusal("run", "--config", rig.config)
    rig.feed(0)
    rig.wait_until_analysed()


def test_doctor_names_what_is_wrong_and_how_to_mend_it(rig, mosquitto):
    rig.feed(0)
    rig.settings["capture.interval"] = "30m"
    lines = sproutwatch("doctor", "--config", rig.write_config()).stdout.splitlines()
    assert {line.split()[1] for line in lines if line.startswith("ok")} >= {
        "camera",
        "model",
        "broker",
    }
    assert "dishes in view: A1" in lines[0]
    mosquitto.stop()
    rig.settings["camera.path"] = "nowhere"
    done = sproutwatch("doctor", "--config", rig.write_config())
    assert done.returncode == 1
    assert "FAIL camera" in done.stdout
    assert "FAIL broker" in done.stdout
    assert "To mend: set camera.path" in done.stdout
