"""Speed beside the peers, of a whole cycle, and of the commands. ONNX Runtime, 2 threads, medians.

make bench, or: PYTHONPATH=.venv/peers python -m benchmarks.speed [PART...]
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path
from statistics import median

import cv2
import numpy as np

from sproutwatch.config import parse_config
from sproutwatch.daemon.clock import SystemClock
from sproutwatch.daemon.context import Context
from sproutwatch.daemon.workers.analysis import AnalysisWorker
from sproutwatch.daemon.workers.model_runner import ModelRunner
from sproutwatch.experiment import Layout
from sproutwatch.rig.ingest import save_frame
from sproutwatch.scenes.species import random_species
from sproutwatch.scenes.timelapse import Dish, Rig, Stay
from sproutwatch.util.images import encode_jpeg
from sproutwatch.vision.deduplicate import deduplicate
from sproutwatch.vision.dishes import crop_dish, find_dishes
from sproutwatch.vision.finder import find_as_it_is
from sproutwatch.vision.frame import detect_frame
from sproutwatch.vision.model import Model
from sproutwatch.vision.runtime import open_session
from sproutwatch.vision.tiles import resized
from support.sown_photos import sow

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


def _with_opinion(rgb, model):
    return find_as_it_is(rgb, model).deduplicated(model.card.min_score).seeds


def _alone(rgb, model):
    return deduplicate(model.detect(rgb), model.card.min_score)


def detector(model, scratch):
    calls = {}
    for seeds in (10, 50):
        rgb = Dish(np.random.default_rng(4), seeds).picture(30)
        for name, find in (("", _with_opinion), (", no opinion", _alone)):
            calls[f"Sproutwatch, {len(find(rgb, model))} seeds{name}"] = partial(find, rgb, model)
    times_ms = medians_ms(calls | peers(scratch), rounds=15)
    for name, time_ms in times_ms.items():
        print(f"{name:36}{time_ms:7.1f} ms {time_ms / next(iter(times_ms.values())):6.2f}×")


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
            Layout(),
            lambda path, jpeg=jpeg: path.write_bytes(jpeg) and {},
        )
        started_s = time.perf_counter()
        while analysis.step():
            pass
        cycles_ms.append(1000 * (time.perf_counter() - started_s))
    crops = [
        crop_dish(rgb, outline, Layout()).rgb for outline in find_dishes(rgb, Layout()).values()
    ]
    [inference_ms] = medians_ms(
        {"": lambda: [_with_opinion(crop, model) for crop in crops]}, rounds=3
    ).values()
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


def limits(model, scratch):
    """`count` on a phone's photos of 100 seeds, and a full rig's frame on one core."""
    places_xy = np.mgrid[:10, :10].reshape(2, -1).T * 200.0 + (1100, 600)
    rgb = sow((4000, 3000), places_xy, 80, np.arange(100) % 3 * 0.5, dishes=[(2000, 1500, 1480)])
    for zoom in (1, 2):
        photo = scratch / f"{12 * zoom**2} MP.jpg"
        photo.write_bytes(encode_jpeg(resized(rgb, zoom)))
        command = ["count", photo, "--out", scratch / photo.stem, "--model", model.path]
        # GNU time's own peak is small, whereas a child of this process would inherit ours.
        timed = ["/usr/bin/time", "--format", "%e s, %M kB", sys.executable, "-m", "sproutwatch"]
        done = subprocess.run([*timed, *command], check=True, capture_output=True, text=True)
        print(f"count: {done.stdout.splitlines()[1].strip()}: {done.stderr.splitlines()[-1]}")
    rig, one_core = Rig(5), Model(model.path, threads=1)
    rng = np.random.default_rng(0)
    rig.stays = [Stay(Dish(rng, 50, random_species(rng, 30)), cell) for cell in rig.centres_xy]
    cv2.setNumThreads(1)
    for hour in (0, 24, 48):
        rgb, started_s = rig.frame(hour), time.process_time()
        seeds = sum(len(dish.seeds) for dish in detect_frame(rgb, one_core, Layout()).dishes)
        print(f"12 dishes at {hour} h, {seeds} seeds: {time.process_time() - started_s:.1f} s")


def main():
    parts = {"detector": detector, "cycle": cycle, "commands": commands, "limits": limits}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--model", type=Path)
    arguments = parser.parse_args()
    for name in arguments.parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](Model(arguments.model, threads=THREADS), Path(scratch))


if __name__ == "__main__":
    main()
