"""Time the page's answers over HTTP on a 14-day experiment, with the CPU time that they take.

python -m benchmarks.page [SEEDS_A_DISH...]
"""

import json
import os
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import median
from urllib.parse import urlencode
from urllib.request import Request, urlopen

import cv2

from sproutwatch.config import parse_config
from sproutwatch.daemon.workers.page import PageWorker
from sproutwatch.scenes.timelapse import Rig
from sproutwatch.store.database import Store
from sproutwatch.store.frames import checksum
from sproutwatch.util.images import encode_jpeg
from support.page import page_pid
from support.stores import make_store, random_dishes

ROUNDS = 15
API = "api/experiments/latest"


class Visitor:
    def __init__(self, address: str, pid: int) -> None:
        self._address, self._process = address, Path(f"/proc/{pid}")
        self.times_ms = defaultdict(list)

    def ask(self, title: str, path: str, body: dict | None = None):
        data = None if body is None else json.dumps(body).encode()
        request = Request(self._address + path, data, {"Content-Type": "application/json"})
        wall_s, cpu_s = time.perf_counter(), self._cpu_s()
        with urlopen(request) as response:
            content = response.read()
        spent_s = (time.perf_counter() - wall_s, self._cpu_s() - cpu_s)
        self.times_ms[title].append([1000 * part for part in spent_s])
        return json.loads(content) if path.startswith("api") else content

    def _cpu_s(self) -> float:
        threads = self._process.glob("task/*/schedstat")
        return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9

    def report(self) -> None:
        print(f"  {'ms':34} wall: median  worst   CPU: median  worst")
        for title, times_ms in self.times_ms.items():
            columns = (
                f"{median(part):13.0f}{max(part):7.0f}" for part in zip(*times_ms, strict=True)
            )
            print(f"  {title:34}{''.join(columns)}")
        status = (self._process / "status").read_text().splitlines()
        print("  peak memory", next(line for line in status if "VmHWM" in line).split()[1], "kB")


def build(folder: Path, seeds: int) -> Store:
    """Every frame is one simulated picture of 8 megapixels, as a Pi's camera gives."""
    dishes = random_dishes(["water", "salt", "cold"], seeds, typical_h=140)
    store = make_store(folder, dishes, hours=14 * 24, every_h=0.5, last_frame=None)
    content = encode_jpeg(cv2.resize(Rig().frame(30), (3280, 2464)))
    (folder / "bench.jpg").write_bytes(content)
    store.execute("UPDATE frames SET sha256 = ?", checksum(content))
    return store


def visit(visitor: Visitor) -> None:
    visitor.ask("the page", "")
    visitor.ask("status", "api/rig")
    dishes = visitor.ask("Live", API)["dishes"]
    for dish in dishes[:3]:
        visitor.ask("a dish's picture", dish["picture"]["address"])
    first = visitor.ask("review queue", f"{API}/seeds")["seeds"][0]
    place = {key: first[key] for key in ("dish", "x", "y")}
    strip = visitor.ask("a seed's strip", f"{API}/seed?{urlencode(place)}")["strip"]
    for frame in strip["frames"][300:303]:
        visitor.ask("a tile, from a new frame", frame["picture"])
    visitor.ask("a correction", f"{API}/corrections", place | {"kind": "onset", "frame": 300})
    visitor.ask("review queue after a correction", f"{API}/seeds")
    visitor.ask("audit", f"{API}/audit")
    visitor.ask("set-up", "api/bench")
    visitor.ask("disk", "api/disk")
    visitor.ask("list of downloads", f"{API}/downloads")


def main(seed_counts: list[int]) -> None:
    for seeds in seed_counts:
        print(f"14 days at 30 min, 12 dishes of {seeds} seeds")
        with tempfile.TemporaryDirectory() as name:
            build(Path(name), seeds)
            host = PageWorker(parse_config({"data_dir": name, "web": {"port": 0}}, "settings"))
            host.step()
            visitor = Visitor(host.listen(), page_pid(os.getpid()))
            visitor.ask("once: reading all looks at start", API)
            visitor.ask("once: finding a picture's dishes", "api/bench")
            visitor.ask("once: drawing an audit", f"{API}/audit", {"seeds": 30})
            for _ in range(ROUNDS):
                visit(visitor)
            visitor.report()
            host.close()


if __name__ == "__main__":
    main([int(word) for word in sys.argv[1:]] or [10, 50])
