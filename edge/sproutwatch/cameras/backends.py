"""Every kind of camera, under the name that the settings give it."""

from collections.abc import Callable
from typing import NamedTuple

from sproutwatch.cameras.hardware import JetsonCamera, PiCamera, UsbCamera
from sproutwatch.cameras.playback import FolderCamera, LastMetadata, SimulatedCamera
from sproutwatch.cameras.protocol import Camera
from sproutwatch.config import Config


class Backend(NamedTuple):
    """How to make a camera, and what `doctor` advises when it fails. Only `hardware` can hang."""

    make: Callable[[Config, LastMetadata], Camera]
    remedy: str
    hardware: bool = True


BACKENDS = {
    "picamera2": Backend(
        lambda config, _: PiCamera(config.camera),
        "check the ribbon cable, and that apt has installed python3-picamera2",
    ),
    "jetson": Backend(
        lambda config, _: JetsonCamera(config.camera),
        "check the ribbon cable, and `systemctl restart nvargus-daemon`",
    ),
    "usb": Backend(
        lambda config, _: UsbCamera(config.camera),
        "check the cable and camera.device, and that this user is in the group video",
    ),
    "folder": Backend(FolderCamera, "set camera.path to a folder of pictures", hardware=False),
    "simulated": Backend(SimulatedCamera, "reinstall Sproutwatch", hardware=False),
}


def make_camera(config: Config, last_metadata: LastMetadata = dict) -> Camera:
    """The configured camera. It is not opened, so a missing one fails a capture, not the daemon."""
    return BACKENDS[config.camera.backend].make(config, last_metadata)
