import csv
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from sproutwatch.util.images import read_rgb
from sproutwatch_trainer.datasets.splitting import Source, split_by_dish
from sproutwatch_trainer.networks.checkpoints import SHIPPED_WEIGHTS, load_checkpoint
from sproutwatch_trainer.training import loop
from sproutwatch_trainer.training.distributed import ProcessGroup
from sproutwatch_trainer.training.optimiser import StageOptimiser
from sproutwatch_trainer.training.paper import repeat_paper
from sproutwatch_trainer.training.recipe import Recipe
from tests.trainer.labelling import NAMES, write_voc

ALONE = ProcessGroup(torch.device("cpu"))
TINY = {"start": "shipped", "batch_size": 2, "window_px": 128, "validate_every": 2}
QUICK = ["--from", "shipped", "--batch-size", 2, "--window", 128, "--head-steps", 1]
QUICK += ["--detector-steps", 1, "--look-steps", 1]


@pytest.fixture
def parts(scenes_folder):
    return split_by_dish(Source(folders=[scenes_folder]))


def changed(one, other):
    first, second = (dict(load_checkpoint(path)[0].named_parameters()) for path in (one, other))
    return {name for name in first if not torch.equal(first[name], second[name])}


def as_pictures(scenes):
    for number, scene in enumerate(scenes):
        classes = [NAMES[not germinated] for germinated in scene.labels.germinated]
        yield f"dish{number}_1", read_rgb(scene.image), zip(classes, scene.labels.xyxy, strict=True)


def stop_at_step(monkeypatch, number):
    learn, steps = StageOptimiser.learn, iter(range(1, 1000))

    def learn_or_stop(*arguments):
        if next(steps) == number:
            raise KeyboardInterrupt
        return learn(*arguments)

    monkeypatch.setattr(StageOptimiser, "learn", learn_or_stop)


def test_a_resumed_run_equals_one_never_stopped(tmp_path, parts, monkeypatch):
    recipe = Recipe(head_steps=1, detector_steps=4, look_steps=1, **TINY)
    whole = loop.fit(parts, recipe, tmp_path / "whole", ALONE)
    stop_at_step(monkeypatch, 5)
    with pytest.raises(KeyboardInterrupt):
        loop.fit(parts, recipe, tmp_path / "cut", ALONE)
    assert len(load_checkpoint(tmp_path / "cut/last.pt")[1]["history"]["losses"]) == 3
    assert loop.fit(parts, recipe, tmp_path / "cut", ALONE) == whole
    assert changed(tmp_path / "whole/last.pt", tmp_path / "cut/last.pt") == set()


def test_the_first_stage_leaves_the_backbone_alone(tmp_path, parts):
    loop.fit(parts, Recipe(head_steps=1, detector_steps=0, look_steps=0, **TINY), tmp_path, ALONE)
    moved = changed(SHIPPED_WEIGHTS, tmp_path / "last.pt")
    assert "head.predict.weight" in moved
    assert not any(name.startswith(("backbone.body", "look")) for name in moved)


def test_the_best_checkpoint_is_kept_and_not_the_last(tmp_path, parts, monkeypatch):
    scores = iter([0.5, 0.8, 0.6])
    monkeypatch.setattr(loop, "_map50", lambda *_: next(scores))
    recipe = Recipe(head_steps=1, detector_steps=0, look_steps=1, **TINY)
    assert loop.fit(parts, recipe, tmp_path, ALONE).best_map50 == 0.8
    assert load_checkpoint(tmp_path / "best.pt")[1]["recipe"]["steps_taken"] == 1
    assert "look.germinated.weight" in changed(tmp_path / "best.pt", tmp_path / "last.pt")


def test_labels_of_boxes_alone_still_keep_the_radicles_in_practice(tmp_path, scenes, train):
    write_voc(tmp_path / "data", as_pictures(scenes))
    command = ["fit", tmp_path / "data", "--out", tmp_path / "run", *QUICK]
    assert "validation mAP50" in train(*command)
    assert "radicle_px" in load_checkpoint(tmp_path / "run/best.pt")[0].outputs
    # Only a radicle's path gives this layer a gradient.
    network, saved = load_checkpoint(tmp_path / "run/last.pt")
    at = [name for name, _ in network.look.named_parameters()].index("maps.weight")
    assert saved["stepper"]["optimiser"]["state"][at]["exp_avg"].any()
    assert len(json.loads((tmp_path / "run/split.json").read_text())["test"]) == 2
    assert (tmp_path / "run/curves.png").read_bytes().startswith(b"\x89PNG")
    assert "differs in dropout" in train(*command, "--dropout", 0.4)


def test_two_processes_train_one_model(tmp_path, scenes_folder, train):
    arguments = ["fit", scenes_folder, *QUICK, "--out"]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr"]
    torchrun += ["127.0.0.1", "--nproc-per-node", 2, "-m", "sproutwatch_trainer"]
    command = [str(word) for word in (*torchrun, *arguments, tmp_path / "two")]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("best.pt") == 1
    assert load_checkpoint(tmp_path / "two/last.pt")[1]["recipe"]["processes"] == 2
    # The first process has a lone one's batches, so any difference is the second's gradients.
    train(*arguments, tmp_path / "one")
    moved = changed(tmp_path / "one/last.pt", tmp_path / "two/last.pt")
    assert {"head.predict.weight", "look.germinated.weight"} <= moved


def test_a_search_resumes_and_never_looks_at_the_test_dishes(
    tmp_path, scenes_folder, parts, train, monkeypatch
):
    data, run = shutil.copytree(scenes_folder, tmp_path / "data"), tmp_path / "what? 100%"
    command = ["search", data, "--out", run, "--trials", 2, *QUICK]
    scored, map50 = set(), loop._map50
    monkeypatch.setattr(
        loop, "_map50", lambda n, s: scored.update(x.dish for x in s) or map50(n, s)
    )
    stop_at_step(monkeypatch, 5)
    train(*command)
    finished_ns = (run / "trial-1/last.pt").stat().st_mtime_ns
    assert not (run / "best.pt").exists()
    train(*command)
    rows = list(csv.DictReader((run / "trials.csv").read_text().splitlines()))
    assert len({row["learning_rate"] for row in rows}) == len(rows) == 2
    assert (run / "trial-1/last.pt").stat().st_mtime_ns == finished_ns
    best = max(rows, key=lambda row: float(row["validation_map50"]))
    dropout = load_checkpoint(run / "best.pt")[1]["recipe"]["dropout"]
    assert f"{dropout:.15g}" == best["dropout"]
    assert scored == set(parts.split.validation)


@pytest.mark.skipif(torch.cuda.is_available(), reason="it trains on the GPU")
def test_bf16_is_used_only_on_a_cpu_that_has_it():
    present = "avx512_bf16" in Path("/proc/cpuinfo").read_text().split()
    assert ALONE.half_type == (torch.bfloat16 if present else None)


def test_the_study_reports_each_model_on_the_test_dishes_of_its_run(tmp_path, scenes, train):
    mixed = [scene for scene in scenes if len(set(scene.labels.germinated)) == 2]
    write_voc(tmp_path / "set/Rye", as_pictures(mixed[:4]), "img", "true_ann")
    recipe = Recipe(head_steps=1, detector_steps=0, look_steps=0, **TINY)
    repeat_paper(Source(folders=[tmp_path / "set"]), ["slim"], recipe, tmp_path, ALONE, trials=1)
    [row] = csv.DictReader((tmp_path / "results.csv").read_text().splitlines())
    run = tmp_path / "Rye/slim"
    options = ["--model", run / "model.onnx", "--out", tmp_path / "again.html", "--json"]
    figures = json.loads(train("evaluate", run, *options))
    assert (row["species"], row["test_dishes"], figures["dishes"]) == ("Rye", "1", 1)
    assert float(row["test_map50"]) == pytest.approx(figures["map50"])
    assert (run / "report.html").is_file()
