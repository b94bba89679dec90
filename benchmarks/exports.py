"""Time the summary, each export and the commands on a store, for 2 days and for 14.

python -m benchmarks.exports [FORMAT...]
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from support.stores import make_store, random_dishes

TREATMENTS = ["water", "NaCl 50 mM", "NaCl 100 mM"]


def measure(title: str, arguments: list[str], written: Path | None = None) -> None:
    started_s = time.perf_counter()
    child = subprocess.Popen([sys.executable, "-m", *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{title} failed")
    print(
        f"  {title:18} {time.perf_counter() - started_s:5.1f} s"
        f" {usage.ru_utime + usage.ru_stime:5.1f} s CPU {usage.ru_maxrss / 1024:4.0f} MB peak"
        + (f" {written.stat().st_size / 1000:7.0f} kB" if written else ""),
        flush=True,
    )


def main(formats: list[str]) -> None:
    from sproutwatch.reports.exports import FORMATS as KNOWN

    for days, seeds in ((2, 10), (14, 50)):
        print(f"{days} days at 30 min, 12 dishes of {seeds} seeds")
        with tempfile.TemporaryDirectory() as scratch:
            folder, name = Path(scratch, "rig"), f"{scratch}/rig"
            dishes = random_dishes(TREATMENTS, seeds, typical_h=10 * days)
            make_store(folder, dishes, hours=24 * days, every_h=0.5, id="test").close()
            written = folder / "summaries/test/summary.json"
            measure("summary", ["sproutwatch.reports.summary", name, "test"], written)
            for key in formats or KNOWN:
                arguments = ["sproutwatch", "export", "--data", name, "--out", name, "--format"]
                measure(key, [*arguments, key], folder / KNOWN[key].file_name)
            for command in [] if formats else commands(folder):
                measure(command[0], ["sproutwatch", *map(str, command)])


def commands(folder: Path) -> list[tuple]:
    data = ("--data", folder)
    return [
        ("status", *data),
        ("experiment", "design", *data),
        ("indices", folder / "summaries/test/counts.csv"),
        ("compare", folder, "--out", folder / "compared"),
        ("prune", "--older-than", "1d", *data),
        ("backup", folder.with_name("copy"), *data),
    ]


if __name__ == "__main__":
    main(sys.argv[1:])
