"""The shipped model and the whole pipeline on photographs that neither was trained on."""

import json
import subprocess
import sys

import numpy as np
import pytest

from support.command import read_csv, succeed
from support.data import GERMINATION, SHARED, needs_real_frames

pytestmark = needs_real_frames
PICTURED_STEP_H = 2.5


def nearest(rows, x, y):
    row = min(rows, key=lambda row: np.hypot(float(row["x"]) - x, float(row["y"]) - y))
    assert np.hypot(float(row["x"]) - x, float(row["y"]) - y) < 15
    return row


def test_maize_onsets_are_within_two_pictured_frames(tmp_path):
    shown = succeed("analyze", GERMINATION / "maize", "--out", tmp_path, "--interval", "30m")
    assert "timed by frame numbers: 0 h to 47.5 h" in shown
    seeds, [dish] = read_csv(tmp_path / "seeds.csv"), read_csv(tmp_path / "dishes.csv")
    assert (dish["seeds"], dish["germinated"], len(seeds)) == ("10", "5", 10)
    assert "gap" not in dish["flags"]
    for truth in read_csv(GERMINATION / "maize" / "onsets.csv"):
        seed = nearest(seeds, float(truth["x"]), float(truth["y"]))
        assert seed["germinated"] == str(int(bool(truth["first_germinated_frame"])))
        if truth["first_germinated_frame"]:
            true_h = (int(truth["first_germinated_frame"]) - 1) / 2
            pictured_h = np.ceil(true_h / PICTURED_STEP_H) * PICTURED_STEP_H
            assert abs(float(seed["germinated_h"]) - pictured_h) <= 2 * PICTURED_STEP_H


def test_millet_has_seven_germinated_and_a_flagged_gap(tmp_path):
    succeed("analyze", GERMINATION / "millet", "--out", tmp_path, "--interval", "30m")
    seeds, [dish] = read_csv(tmp_path / "seeds.csv"), read_csv(tmp_path / "dishes.csv")
    assert (dish["seeds"], dish["germinated"]) == ("10", "7")
    assert "gap" in dish["flags"]
    for place in ((382, 441), (275, 398), (330, 293)):
        assert nearest(seeds, *place)["germinated"] == "0"


@pytest.mark.parametrize(("species", "least"), [("maize", 0.98), ("millet", 0.965)])
def test_map50_holds(species, least):
    pytest.importorskip("torch")
    from sproutwatch.vision.model import Model
    from sproutwatch_trainer.datasets.loading import load_samples
    from sproutwatch_trainer.evaluation.metrics import detect_all, mean_average_precision

    samples = load_samples([GERMINATION / species])
    assert mean_average_precision(detect_all(Model(), samples)) >= least


def test_a_grid_of_real_dishes_with_empty_cells_and_bumps(tmp_path):
    options = ["--species", "millet", "--seed", "11", "--empty", "A1", "B3", "--bump", "A2", "C4"]
    subprocess.run(
        [sys.executable, SHARED / "tools" / "make_rig_frames.py", tmp_path, *options], check=True
    )
    succeed("analyze", tmp_path / "frames", "--out", tmp_path / "out")
    truth, seeds = (
        json.loads((tmp_path / "truth.json").read_text()),
        read_csv(tmp_path / "out" / "seeds.csv"),
    )
    assert [seed["dish"] for seed in seeds] == [name for name in truth for _ in range(10)]
    right = [
        nearest([s for s in seeds if s["dish"] == name], *seed["xy"])["germinated"]
        == str(int(seed["germinated_h"] is not None))
        for name, dish in truth.items()
        for seed in dish["seeds"]
    ]
    assert np.mean(right) >= 0.97
