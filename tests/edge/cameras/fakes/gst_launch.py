import sys

import sensor

options = dict(argument.split("=", 1) for argument in sys.argv if "=" in argument)
sensor.record("controls", options)
exposure_ns = int(options["exposuretimerange"].strip('"').split()[0])
sensor.expose(exposure_ns / 1000, options["location"] % (int(options["num-buffers"]) - 1))
