"""Speed beside the peers, of a whole cycle, and of the commands. ONNX Runtime, 2 threads, medians.

make bench, or: PYTHONPATH=.venv/peers python -m benchmarks.speed [detector] [cycle] [commands]
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path
from statistics import median

import numpy as np

from sproutwatch.config import parse_config
from sproutwatch.daemon.clock import SystemClock
from sproutwatch.daemon.context import Context
from sproutwatch.daemon.workers.analysis import AnalysisWorker
from sproutwatch.daemon.workers.model_runner import ModelRunner
from sproutwatch.experiment import Layout
from sproutwatch.rig.ingest import save_frame
from sproutwatch.scenes.timelapse import Dish, Rig, Stay
from sproutwatch.util.images import encode_jpeg
from sproutwatch.vision.deduplicate import deduplicate
from sproutwatch.vision.dishes import crop_dish, find_dishes
from sproutwatch.vision.model import Model
from sproutwatch.vision.runtime import open_session

THREADS = 2


def medians_ms(calls, rounds):
    """The calls take turns, so that whatever else the machine does slows each alike."""
    times_ms = {name: [] for name in calls}
    for _ in range(rounds + 1):
        for name, call in calls.items():
            for _ in range(3):
                started_s = time.perf_counter()
                call()
            times_ms[name].append(1000 * (time.perf_counter() - started_s))
    return {name: median(values[1:]) for name, values in times_ms.items()}


def _peer(network, example, path):
    import torch

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(network.eval(), (example,), path, opset_version=17, dynamo=False)
    session = open_session(path.read_bytes(), path, THREADS)
    return lambda: session.run(None, {session.get_inputs()[0].name: example.numpy()})


def peers(scratch):
    """Forward passes only, with untrained weights."""
    os.environ |= {"YOLO_OFFLINE": "true", "YOLO_CONFIG_DIR": str(scratch), "YOLO_VERBOSE": "false"}
    import torch
    from torchvision.models.detection import fasterrcnn_resnet50_fpn
    from ultralytics import YOLO

    torch.manual_seed(0)
    yolo = YOLO("yolo26n.yaml").model.eval().fuse()
    yolo.model[-1].export, yolo.model[-1].format = True, "onnx"
    # Its default of 1,000 proposals would make it several times slower than a dish needs.
    sizes = {"min_size": 624, "max_size": 624, "rpn_post_nms_top_n_test": 100}
    rcnn = fasterrcnn_resnet50_fpn(weights_backbone=None, num_classes=3, **sizes)
    return {
        "YOLO26n": _peer(yolo, torch.rand(1, 3, 640, 640), scratch / "yolo.onnx"),
        "Faster R-CNN ResNet-50-FPN": _peer(
            rcnn, torch.rand(1, 3, 624, 624), scratch / "rcnn.onnx"
        ),
    }


def detector(model, scratch):
    calls = {}
    for seeds in (10, 50):
        rgb = Dish(np.random.default_rng(4), seeds).picture(30)
        found = len(deduplicate(model.detect(rgb), model.card.min_score))
        calls[f"Sproutwatch, {found} seeds"] = lambda rgb=rgb: deduplicate(model.detect(rgb), 0.5)
    times_ms = medians_ms(calls | peers(scratch), rounds=15)
    for name, time_ms in times_ms.items():
        print(f"{name:30}{time_ms:7.1f} ms {time_ms / next(iter(times_ms.values())):6.2f}×")


def cycle(model, scratch):
    """From a saved frame to committed results, as the daemon does it."""
    context = Context(
        parse_config({"data_dir": scratch, "model": {"threads": THREADS}}, ""), SystemClock()
    )
    analysis, rig, cycles_ms = AnalysisWorker(context, ModelRunner(context, model.path)), Rig(5), []
    for hour in range(0, 48, 4):
        jpeg = encode_jpeg(rgb := rig.frame(hour))
        save_frame(
            context.store,
            context.clock.now(),
            0,
            lambda path, jpeg=jpeg: path.write_bytes(jpeg) and {},
        )
        started_s = time.perf_counter()
        while analysis.step():
            pass
        cycles_ms.append(1000 * (time.perf_counter() - started_s))
    crops = [
        crop_dish(rgb, outline, Layout()).rgb for outline in find_dishes(rgb, Layout()).values()
    ]
    [inference_ms] = medians_ms({"": lambda: list(map(model.detect, crops))}, rounds=3).values()
    cycle_ms = median(cycles_ms[1:])
    print(f"a 12-dish cycle: {cycle_ms:.0f} ms, {cycle_ms / inference_ms:.2f}× its inference time")
    _time("--help", 7, "--help")
    _time("status", 7, "status", "--data", scratch)


def _time(title, rounds, *arguments):
    walls_s, before = [], resource.getrusage(resource.RUSAGE_CHILDREN)
    for _ in range(rounds):
        started_s = time.perf_counter()
        command = [sys.executable, "-m", "sproutwatch", *map(str, arguments)]
        subprocess.run(command, check=True, capture_output=True)
        walls_s.append(time.perf_counter() - started_s)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu_s = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    print(f"{title:34}{median(walls_s):7.2f} s, {cpu_s / sum(walls_s):.1f} cores busy")


def commands(model, scratch):
    rig, chosen = Rig(6), ("--model", model.path)
    drawn = [scratch / f"drawn-{n}.jpg" for n in range(24)]
    for number, path in enumerate(drawn):
        path.write_bytes(encode_jpeg(rig.frame(2 * number)))
    for count in (97, 970):
        folder = scratch / f"frames-{count}"
        folder.mkdir()
        for number in range(count):
            (folder / f"{number}.jpg").hardlink_to(drawn[number * len(drawn) // count])
        options = ("--interval", "30m", "--out", scratch / f"out-{count}", *chosen)
        _time(f"analyze, {count} frames of 12 dishes", 1, "analyze", folder, *options)
    single = Rig(6, (1, 1))
    single.stays = [Stay(rig.stays[0].dish, "A1")]
    (scratch / "dish.jpg").write_bytes(encode_jpeg(single.frame(30)))
    for count in (1, 200):
        _time(
            f"detect, {count} pictures",
            3,
            "detect",
            *[scratch / "dish.jpg"] * count,
            "--json",
            *chosen,
        )


def main():
    parts = {"detector": detector, "cycle": cycle, "commands": commands}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--model", type=Path)
    arguments = parser.parse_args()
    for name in arguments.parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](Model(arguments.model, threads=THREADS), Path(scratch))


if __name__ == "__main__":
    main()
