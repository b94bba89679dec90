import json
from pathlib import Path

from PIL import Image

HERE = Path(__file__).parent
RIGHT_EXPOSURE_US = 10_000


def state():
    return json.loads((HERE / "state.json").read_text())


def record(name, entry):
    with (HERE / f"{name}.log").open("a") as log:
        print(json.dumps(entry), file=log)


def expose(exposure_us, path):
    gain = (exposure_us * state()["light"] / RIGHT_EXPOSURE_US) ** (1 / 2.2)
    Image.open(HERE / "scene.jpg").point(lambda level: level * gain).save(path, "jpeg", quality=93)
