import os
import sys

import cv2
import pytest

from sproutwatch.cameras.backends import make_camera
from sproutwatch.cameras.exposure import capture_locked
from sproutwatch.cameras.lamp import lamp_lit
from sproutwatch.cameras.metering import mean_level
from sproutwatch.cameras.protocol import CameraError
from sproutwatch.config import parse_config
from sproutwatch.store.database import Store
from sproutwatch.store.frames import list_frames
from sproutwatch.util.images import decode_rgb, read_rgb
from support.broker import wait_for
from support.rig import RigProcess, picture
from tests.edge.cameras.hardware import FakeCamera


@pytest.fixture
def hardware(tmp_path, monkeypatch):
    fake = FakeCamera(tmp_path, picture(0))
    monkeypatch.setenv("PYTHONPATH", str(fake.folder))
    return fake


def settings(capture=None, **camera):
    return parse_config(
        {"camera": {"python": sys.executable} | camera, "capture": capture or {}}, ""
    )


def test_each_lighting_state_is_measured_once_and_darkness_never(hardware, tmp_path):
    camera, locks, used = make_camera(settings()), [], []
    for light in (1, 1.15, 0.2, 0.22, 0.0001, 1.1, 0.18):
        hardware.set(light=light)
        metadata, locks = capture_locked(camera, tmp_path / "frame.jpg", locks)
        used.append(metadata["settings"]["exposure_us"])
    assert used == [10_000, 10_000, 50_000, 50_000, 200_000, 10_000, 50_000]
    assert len(locks) == 2
    assert hardware.log()[1] == {
        "ExposureTime": 10_000,
        "AnalogueGain": 1,
        "ColourGains": [1.5, 1.8],
    }


def test_a_lens_that_can_focus_is_locked_too(hardware, tmp_path):
    hardware.set(focus=True)
    camera = make_camera(settings())
    camera.capture(tmp_path / "a.jpg", camera.capture(tmp_path / "a.jpg", None)["settings"])
    assert hardware.log()[-1].items() >= {"AfMode": 0, "LensPosition": 2.5}.items()


def test_the_jetson_meters_for_itself_and_states_exposure_in_nanoseconds(
    hardware, tmp_path, monkeypatch
):
    program = hardware.folder / "gst-launch-1.0"
    program.write_text(f'#!/bin/sh\nexec {sys.executable} {hardware.folder}/gst_launch.py "$@"\n')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{hardware.folder}:{os.environ['PATH']}")
    hardware.set(light=0.1)
    camera = make_camera(settings(backend="jetson"))
    locked = camera.capture(tmp_path / "a.jpg", None)["settings"]
    assert 100 < mean_level(tmp_path / "a.jpg") < 200
    before = len(hardware.log())
    camera.capture(tmp_path / "b.jpg", locked)
    [options] = hardware.log()[before:]
    assert options["exposuretimerange"] == f'"{locked["exposure"]}000 {locked["exposure"]}000"'
    assert locked["exposure"] > 50_000


def test_the_usb_script_reads_a_video_source_through_opencv(tmp_path):
    video = cv2.VideoWriter(str(tmp_path / "v.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 5, (648, 648))
    for _ in range(30):
        video.write(decode_rgb(picture(0), "")[..., ::-1].copy())
    video.release()
    make_camera(settings(backend="usb", device=str(tmp_path / "v.avi"))).capture(
        tmp_path / "a.jpg", None
    )
    assert abs(read_rgb(tmp_path / "a.jpg").astype(int) - decode_rgb(picture(0), "")).mean() < 4


@pytest.mark.parametrize(
    ("camera", "cause"),
    [
        ({"backend": "picamera2"}, "No module named 'picamera2'"),
        ({"backend": "picamera2", "python": "/no/python"}, "needs /no/python"),
        ({"backend": "usb", "device": "/no/video"}, "/no/video cannot be opened"),
    ],
)
def test_a_missing_camera_names_the_cause(tmp_path, camera, cause):
    with pytest.raises(CameraError, match=cause):
        make_camera(settings(**camera)).capture(tmp_path / "a.jpg", None)


def test_the_lamp_goes_off_when_a_capture_fails(hardware, monkeypatch):
    monkeypatch.setenv("GPIOZERO_PIN_FACTORY", "mock")
    with pytest.raises(CameraError), lamp_lit(settings({"lamp_gpio": 17})) as problem:
        assert (problem, hardware.log("pin")) == (None, [["GPIO17", 1]])
        raise CameraError("it failed")
    assert hardware.log("pin") == [["GPIO17", 1], ["GPIO17", 0]]


def test_a_lamp_that_cannot_be_lit_says_why(hardware, monkeypatch):
    monkeypatch.setenv("GPIOZERO_PIN_FACTORY", "mock")
    with lamp_lit(settings({"lamp_gpio": 99})) as problem:
        assert "99" in problem


def test_the_lamp_is_recorded_and_goes_off_when_the_daemon_is_killed(hardware, tmp_path):
    with RigProcess(tmp_path / "rig") as rig:
        rig.environment = {"GPIOZERO_PIN_FACTORY": "mock"}
        rig.settings |= hardware.settings | {"capture.lamp_gpio": 17}
        rig.start()
        wait_for(lambda: rig.saved)
        hardware.set(hang=True)
        started = len(hardware.log())
        wait_for(lambda: len(hardware.log()) > started or hardware.log("pin")[-1][1])
        rig.kill()
        wait_for(lambda: hardware.log("pin")[-1] == ["GPIO17", 0], "the lamp to go off", 10)
        hardware.set(hang=False)
    assert list_frames(Store(rig.data))[0].camera["lamp_on_s"] > 0
