"""The camera that the settings name."""

from sproutwatch.cameras.hardware import JetsonCamera, PiCamera, UsbCamera
from sproutwatch.cameras.playback import FolderCamera, LastMetadata, SimulatedCamera
from sproutwatch.cameras.protocol import Camera
from sproutwatch.config import Config


def make_camera(config: Config, last_metadata: LastMetadata = dict) -> Camera:
    """Nothing is opened yet, so a missing camera fails a capture and not the daemon."""
    camera = config.camera
    if camera.backend == "folder":
        assert camera.path is not None
        return FolderCamera(camera.path, last_metadata)
    if camera.backend == "simulated":
        return SimulatedCamera(config.dishes.grid, camera.seed, last_metadata)
    if camera.backend == "jetson":
        return JetsonCamera(camera)
    return UsbCamera(camera) if camera.backend == "usb" else PiCamera(camera)
