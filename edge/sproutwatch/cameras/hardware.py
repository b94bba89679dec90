"""The Raspberry Pi, Jetson and USB cameras."""

import json
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from sproutwatch.cameras.child import run_child
from sproutwatch.cameras.metering import meter, small_rgb
from sproutwatch.cameras.protocol import CameraError, Settings
from sproutwatch.config import CameraConfig

SCRIPTS = Path(__file__).parent / "scripts"


class PiCamera:
    """A Raspberry Pi camera, through picamera2 under the system's own Python."""

    def __init__(self, config: CameraConfig) -> None:
        self._config = config

    def capture(self, path: Path, locked_settings: Settings | None) -> dict[str, Any]:
        request = {"path": str(path), "locked": locked_settings}
        return {
            "settings": _run_script(self._config.python, "picamera_still.py", self._config, request)
        }


class UsbCamera:
    """A V4L2 camera. Exposure is in units of 100 µs."""

    def __init__(self, config: CameraConfig) -> None:
        self._config = config

    def capture(self, path: Path, locked_settings: Settings | None) -> dict[str, Any]:
        used: Settings = {}

        def shoot(settings: Settings) -> bool:
            request = {"path": str(path), "settings": settings}
            used.update(_run_script(sys.executable, "usb_still.py", self._config, request))
            return used["exposure"] is not None

        if locked_settings:
            shoot(locked_settings)
        else:
            meter(lambda exposure: shoot({"exposure": exposure}), path, 150, (1, 5000))
        return {"settings": used} if used["exposure"] else {}


class JetsonCamera:
    """A Jetson's camera, through Argus and GStreamer. Exposure is in microseconds at gain 1."""

    _FRAMES = 12
    _WHITE_BALANCES = (2, 3, 5)  # incandescent, fluorescent and daylight

    def __init__(self, config: CameraConfig) -> None:
        self._config = config

    def capture(self, path: Path, locked_settings: Settings | None) -> dict[str, Any]:
        settings = locked_settings or self._measure(path)
        self._shoot(path, settings["exposure"], settings["white_balance"])
        return {"settings": settings}

    def _measure(self, path: Path) -> Settings:
        """Find the exposure and white balance by trial, since Argus reports neither."""
        exposure = meter(lambda time_us: self._shoot(path, time_us, 3), path, 10_000, (50, 450_000))

        def cast(mode: int) -> float:
            self._shoot(path, exposure, mode)
            return float(np.ptp(np.quantile(small_rgb(path), 0.98, axis=(0, 1))))

        return {"exposure": exposure, "white_balance": min(self._WHITE_BALANCES, key=cast)}

    def _shoot(self, path: Path, exposure_us: int, white_balance: int) -> bool:
        width, height = self._config.size or (3280, 2464)
        rate = int(np.clip(900_000 // exposure_us, 2, 10))
        with tempfile.TemporaryDirectory() as folder:
            source = (
                f"sensor-id={self._config.device}",
                f"num-buffers={self._FRAMES}",
                f"wbmode={white_balance}",
                f'exposuretimerange="{exposure_us * 1000} {exposure_us * 1000}"',
                'gainrange="1 1"',
                'ispdigitalgainrange="1 1"',
            )
            caps = f"video/x-raw(memory:NVMM),width={width},height={height},framerate={rate}/1"
            rest = "! nvvidconv ! video/x-raw,format=I420 ! jpegenc quality=93 ! multifilesink"
            pipeline = [
                "nvarguscamerasrc",
                *source,
                "!",
                caps,
                *rest.split(),
                f"location={folder}/%03d.jpg",
            ]
            run_child(["gst-launch-1.0", "-q", "-e", *pipeline], self._config.timeout_s)
            # The first frames are taken before the controls apply, so only the last counts.
            last = Path(folder, f"{self._FRAMES - 1:03d}.jpg")
            if not last.exists():
                raise CameraError("the camera gave no picture; try restarting nvargus-daemon")
            shutil.copyfile(last, path)
        return True


def _run_script(python: str, name: str, config: CameraConfig, request: dict[str, Any]) -> Settings:
    request = request | {"device": config.device, "size": config.size}
    return json.loads(
        run_child([python, str(SCRIPTS / name), json.dumps(request)], config.timeout_s)
    )
