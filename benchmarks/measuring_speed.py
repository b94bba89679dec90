"""Time and memory of whole commands: `python -m benchmarks.measuring_speed [photo|synth]`."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

# Drawn in a child, since a command's peak memory would include that of the process it forks from.
DRAW = """
import sys
from pathlib import Path
from sproutwatch_trainer.synthetic.photos import Setting, random_photo
setting = Setting((4000, 3000), heap_share=1, length_px=float(sys.argv[2]), count=100)
Path(sys.argv[1]).write_bytes(random_photo((770_001, 3), setting).jpeg)
"""


def timed(name: str, *arguments: object) -> None:
    started_s = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", *map(str, arguments)])
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{name} failed")
    wall_s, cpu_s = time.perf_counter() - started_s, usage.ru_utime + usage.ru_stime
    print(f"{name}: {wall_s:.2f} s, CPU {cpu_s:.2f} s, {usage.ru_maxrss / 1024:.0f} MB", flush=True)


def photo(folder: Path) -> None:
    path = folder / "photo.jpg"
    for length_px in (150, 40):
        subprocess.run([sys.executable, "-c", DRAW, path, str(length_px)], check=True)
        for _ in range(3):
            name = f"12 MP, 100 seeds of {length_px} px"
            timed(name, "sproutwatch", "measure", path, "--out", folder / "measured")


def synth(folder: Path) -> None:
    command = ("sproutwatch_trainer", "synth", folder / "scenes", "--masks", "--count", 1100)
    timed("1,100 labelled pictures of 256 px", *command)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (photo, synth)}
    with tempfile.TemporaryDirectory() as scratch:
        for part in sys.argv[1:] or parts:
            parts[part](Path(scratch))
