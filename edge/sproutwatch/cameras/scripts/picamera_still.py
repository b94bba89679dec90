"""Take one picture with picamera2. The argument and the last line printed are JSON.

It runs under the system's Python, whose picamera2 and numpy match the system's libcamera.
"""

import json
import sys
from typing import Any

# Controls take effect a few frames late, and automatic ones need about this many to settle.
_SETTLING_FRAMES = 20
_LOCKED_FRAMES = 5


def main(request: dict[str, Any]) -> dict[str, Any]:
    from picamera2 import Picamera2

    if len(Picamera2.global_camera_info()) <= request["device"]:
        sys.exit("no camera was found; check the cable, and `rpicam-hello --list-cameras`")
    camera, locked = Picamera2(request["device"]), request["locked"]
    try:
        # The module's version 2 is focused by hand, and refuses controls that it does not list.
        has_focus = "AfMode" in camera.camera_controls
        stream = {"size": tuple(request["size"])} if request["size"] else {}
        controls = _manual_controls(locked, has_focus) if locked else {}
        camera.configure(camera.create_still_configuration(stream, controls=controls))
        camera.options["quality"] = 93
        camera.start()
        if has_focus and not locked:
            camera.autofocus_cycle()
        for _ in range(_LOCKED_FRAMES if locked else _SETTLING_FRAMES):
            camera.capture_metadata()
        metadata = camera.capture_file(request["path"], format="jpeg")
    finally:
        camera.close()
    return {
        "exposure": metadata["ExposureTime"] * metadata["AnalogueGain"],
        "exposure_us": metadata["ExposureTime"],
        "gain": metadata["AnalogueGain"],
        "colour_gains": metadata.get("ColourGains"),
        "lens_position": metadata.get("LensPosition"),
    }


def _manual_controls(locked: dict[str, Any], has_focus: bool) -> dict[str, Any]:
    controls = {"ExposureTime": locked["exposure_us"], "AnalogueGain": locked["gain"]}
    if locked["colour_gains"]:
        controls["ColourGains"] = tuple(locked["colour_gains"])
    if has_focus and locked["lens_position"] is not None:
        controls |= {"AfMode": 0, "LensPosition": locked["lens_position"]}
    return controls


if __name__ == "__main__":
    print(json.dumps(main(json.loads(sys.argv[1]))))
