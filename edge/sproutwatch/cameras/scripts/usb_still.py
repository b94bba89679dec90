"""Take one picture with a V4L2 camera. The argument and the last line printed are JSON."""

import json
import sys
from typing import Any

import cv2

# The driver hands over old buffers first, and automatic controls need frames to settle.
_SETTLING_FRAMES = 25
_MANUAL_EXPOSURE, _AUTOMATIC_EXPOSURE = 1, 3


def main(request: dict[str, Any]) -> dict[str, Any]:
    camera, wanted = cv2.VideoCapture(request["device"]), request["settings"]
    if not camera.isOpened():
        sys.exit(f"video device {request['device']} cannot be opened")
    try:
        # Over USB 2 the full size is only offered compressed. The driver picks its nearest size.
        camera.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
        width, height = request["size"] or (10_000, 10_000)
        camera.set(cv2.CAP_PROP_FRAME_WIDTH, width)
        camera.set(cv2.CAP_PROP_FRAME_HEIGHT, height)
        manual = _set_controls(camera, wanted)
        for _ in range(_SETTLING_FRAMES):
            camera.grab()
        got, bgr = camera.read()
        if not got or not cv2.imwrite(request["path"], bgr, [cv2.IMWRITE_JPEG_QUALITY, 93]):
            sys.exit(f"video device {request['device']} gave no picture, or it could not be saved")
        return {
            "exposure": wanted["exposure"] if manual else None,
            "white_balance_k": camera.get(cv2.CAP_PROP_WB_TEMPERATURE),
            "focus": camera.get(cv2.CAP_PROP_FOCUS),
        }
    finally:
        camera.release()


def _set_controls(camera: cv2.VideoCapture, wanted: dict[str, Any]) -> bool:
    """Whether the camera took the exposure. A control that it lacks reads as -1."""
    for automatic, control, key in (
        (cv2.CAP_PROP_AUTO_WB, cv2.CAP_PROP_WB_TEMPERATURE, "white_balance_k"),
        (cv2.CAP_PROP_AUTOFOCUS, cv2.CAP_PROP_FOCUS, "focus"),
    ):
        locked = wanted.get(key, -1) >= 0
        camera.set(automatic, int(not locked))
        if locked:
            camera.set(control, wanted[key])
    camera.set(cv2.CAP_PROP_AUTO_EXPOSURE, _MANUAL_EXPOSURE)
    if camera.set(cv2.CAP_PROP_EXPOSURE, wanted["exposure"]):
        return True
    camera.set(cv2.CAP_PROP_AUTO_EXPOSURE, _AUTOMATIC_EXPOSURE)
    return False


if __name__ == "__main__":
    print(json.dumps(main(json.loads(sys.argv[1]))))
