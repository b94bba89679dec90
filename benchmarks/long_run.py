"""Memory and CPU of the real daemon over 14 simulated days of 8 MP frames, and then at rest.

python -m benchmarks.long_run [DAYS]
"""

import sys
import tempfile
import threading
import time
from pathlib import Path
from statistics import median

import cv2
import psutil

from sproutwatch.scenes.timelapse import Rig
from sproutwatch.util.images import encode_jpeg
from support.broker import Mosquitto, free_port, wait_for
from support.rig import RigProcess

SIZE_WH, DRAWN, START_S, IDLE_S = (3280, 2464), 24, 1.8e9, 60


class Peak(threading.Thread):
    """The most memory that a process and its children held at once, shared pages counted once."""

    def __init__(self, process):
        super().__init__(daemon=True)
        self.process, self.tree_mb = process, 0

    def run(self):
        while self.process.is_running():
            try:
                family = [self.process, *self.process.children(recursive=True)]
                self.tree_mb = max(
                    self.tree_mb, sum(p.memory_full_info().pss for p in family) / 1e6
                )
            except psutil.Error:
                pass  # a child ended while it was being read
            time.sleep(0.3)


def cpu_s(process):
    return sum(process.cpu_times()[:2])


def peak_rss_mb(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6


def run_days(rig, days):
    drawn, captures = Rig(0), days * 48
    pictures = [encode_jpeg(cv2.resize(drawn.frame(2 * n), SIZE_WH)) for n in range(DRAWN)]
    rig.set_clock(wall_s=START_S, monotonic_s=0, boot_id="a", synced=True)
    rig.feed(pictures[0])
    process = psutil.Process(rig.start().process.pid)
    peak, costs_s = Peak(process), []
    peak.start()
    rig.wait_until_analysed()
    for slot in range(1, captures):
        before_s = cpu_s(process)
        rig.feed(pictures[slot * DRAWN // captures])
        rig.set_clock(
            wall_s=START_S + 1800 * slot, monotonic_s=1800 * slot, boot_id="a", synced=True
        )
        rig.wait_until_analysed()
        costs_s.append(cpu_s(process) - before_s)
        (rig.folder / "camera" / f"{rig.fed:04d}.jpg").unlink()
    early_s, late_s = median(costs_s[4:15]), median(costs_s[-11:])
    print(
        f"{captures} captures: daemon's peak RSS {peak_rss_mb(process):.0f} MB,",
        f"whole tree {peak.tree_mb:.0f} MB",
    )
    print(
        f"CPU a capture: {early_s:.2f} s around the tenth,",
        f"{late_s:.2f} s at the end ({late_s / early_s:.2f}×)",
    )
    rig.stop()


def run_idle(rig):
    (rig.folder / "clock.json").unlink()
    rig.feed(0)
    process = psutil.Process(rig.start().process.pid)
    rig.wait_until_analysed()
    wait_for(lambda: not rig.query("SELECT count(*) FROM outbox"))
    time.sleep(15)
    family = [process, *process.children(recursive=True)]
    before_s = sum(map(cpu_s, family))
    time.sleep(IDLE_S)
    print(f"idle: {(sum(map(cpu_s, family)) - before_s) / IDLE_S:.2%} of a core, children included")


def main(days):
    with tempfile.TemporaryDirectory() as name:
        broker = Mosquitto(Path(name, "broker"))
        broker.start()
        try:
            with RigProcess(Path(name, "rig"), broker.port, grid=(4, 3)) as rig:
                rig.settings |= {
                    "capture.interval": "30m",
                    "web.enabled": True,
                    "web.port": free_port(),
                }
                run_days(rig, days)
                run_idle(rig)
        finally:
            broker.stop()


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 14)
