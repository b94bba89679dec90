"""Fine-tune the shipped model on a species that it handles badly, and score it on other dishes.

The labels hold boxes and classes only, as a user's would. The target is 10 minutes on 2 cores.
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from sproutwatch.scenes.species import random_species
from sproutwatch_trainer.networks.checkpoints import SHIPPED_WEIGHTS
from sproutwatch_trainer.synthetic.scene_sets import write_scenes

LABELLED_DISHES, OTHER_DISHES, SIDE_PX = 60, 40, 624
# The shipped model has only seen pale radicles. These are rust-red, on a seed with a pale beak.
SPECIES = replace(
    random_species(np.random.default_rng(4), length_px=40),
    coat=np.float32([0.55, 0.42, 0.25]),
    root=np.float32([0.5, 0.16, 0.12]),
    beak=0.4,
    pale_tip=0.9,
    shoot=False,
)


def write_dishes(folder: Path, count: int, seed: int) -> None:
    write_scenes(folder, count, SIDE_PX, seed, SPECIES)
    dataset = json.loads((folder / "instances.json").read_text())
    for box in dataset["annotations"]:
        del box["body_bbox"], box["radicle_px"], box["radicle_xy"]
    (folder / "instances.json").write_text(json.dumps(dataset))


def train(*arguments: object) -> str:
    command = [sys.executable, "-m", "sproutwatch_trainer", *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def children_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def score(name: str, model: Path, dishes: Path) -> float:
    report = model.with_suffix(".html")
    figures = json.loads(train("evaluate", dishes, "--model", model, "--out", report, "--json"))
    print(
        f"{name}: mAP50 {100 * figures['map50']:.1f}, wrong class {figures['class_error']:.1%}, "
        f"missed or invented {figures['localisation_error']:.1%} "
        f"({figures['boxes']} seeds in {figures['dishes']} other dishes)"
    )
    return figures["map50"]


def main(work: Path) -> None:
    write_dishes(work / "labelled", LABELLED_DISHES, seed=700_001)
    write_dishes(work / "other", OTHER_DISHES, seed=700_002)
    # Exported afresh, so that the two scores differ by the fine-tuning and nothing else.
    train("export", SHIPPED_WEIGHTS, "--out", work / "shipped.onnx", "--data", work / "other")
    before = score("shipped", work / "shipped.onnx", work / "other")
    started_s, started_cpu_s = time.perf_counter(), children_cpu_s()
    print(train("fit", work / "labelled", "--from", "shipped", "--out", work / "run"), end="")
    print(train("export", work / "run", "--out", work / "tuned.onnx"), end="")
    wall_s, cpu_s = time.perf_counter() - started_s, children_cpu_s() - started_cpu_s
    after = score("fine-tuned", work / "tuned.onnx", work / "other")
    print(
        f"{100 * (after - before):+.1f} points; fit and export: {wall_s:.0f} s, CPU {cpu_s:.0f} s"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
