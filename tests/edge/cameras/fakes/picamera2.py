import time

import sensor


class Picamera2:
    @staticmethod
    def global_camera_info():
        return [{"Model": "imx219"}]

    def __init__(self, camera_num=0):
        self.options = {}
        self.camera_controls = dict.fromkeys(["ExposureTime", "AnalogueGain", "ColourGains"])
        if sensor.state()["focus"]:
            self.camera_controls |= dict.fromkeys(["AfMode", "LensPosition"])

    def create_still_configuration(self, main, controls):
        return controls

    def configure(self, controls):
        if unknown := controls.keys() - self.camera_controls.keys():
            raise RuntimeError(f"Control {unknown} is not advertised by libcamera")
        sensor.record("controls", controls)
        self.controls = controls

    def start(self):
        while sensor.state()["hang"]:
            time.sleep(0.2)

    def autofocus_cycle(self):
        return True

    def capture_metadata(self):
        automatic_us = min(round(sensor.RIGHT_EXPOSURE_US / sensor.state()["light"]), 200_000)
        measured = {"ExposureTime": automatic_us, "AnalogueGain": 1.0, "ColourGains": (1.5, 1.8)}
        return measured | ({"LensPosition": 2.5} if sensor.state()["focus"] else {}) | self.controls

    def capture_file(self, path, format):
        metadata = self.capture_metadata()
        sensor.expose(metadata["ExposureTime"], path)
        return metadata

    def close(self):
        pass
