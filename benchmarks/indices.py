"""Time `sproutwatch indices` on 10,000 rows of 96 counts, start-up included. The target is 2 s."""

import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from sproutwatch.util.tables import csv_text

DISHES, COUNTS, SEEDS, RUNS = 10_000, 96, 50, 5


def write_counts(path: Path) -> None:
    chances = np.exp(-(((np.arange(COUNTS) - 55) / 18) ** 2))
    chances = np.append(0.85 * chances / chances.sum(), 0.15)
    counts = np.random.default_rng(0).multinomial(SEEDS, chances, DISHES)[:, :-1]
    header = ["dish", "seeds", *(f"{step / 2:g}h" for step in range(1, COUNTS + 1))]
    rows = ([f"dish {at}", SEEDS, *row] for at, row in enumerate(counts.tolist()))
    path.write_text(csv_text(header, rows))


def children_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def time_command_s(path: Path) -> tuple[float, float]:
    """Wall and CPU seconds of one run."""
    wall_s, cpu_s = time.perf_counter(), children_cpu_s()
    command = [sys.executable, "-m", "sproutwatch", "indices", str(path)]
    output = subprocess.run(command, check=True, capture_output=True).stdout
    assert output.count(b"\n") == DISHES + 1
    return time.perf_counter() - wall_s, children_cpu_s() - cpu_s


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "counts.csv"
        write_counts(path)
        runs = [time_command_s(path) for _ in range(RUNS)]
    wall_s, cpu_s = map(statistics.median, zip(*runs, strict=True))
    print(f"{DISHES} rows of {COUNTS} counts: {wall_s:.2f} s wall, {cpu_s:.2f} s CPU (medians)")


if __name__ == "__main__":
    main()
