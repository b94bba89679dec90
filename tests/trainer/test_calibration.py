import shutil

import numpy as np
import pytest

from sproutwatch.germination.onset_signs import Evidence
from sproutwatch.germination.onsets import find_onset
from sproutwatch.vision.model import SHIPPED_MODEL, Model
from sproutwatch_trainer.calibration.courses import Course
from sproutwatch_trainer.calibration.fitting import fit_onset_model, score_onset_model


def faint_course(rng):
    """Of a detector that never reads above -1, even for a long root."""
    hours, onset_h = np.arange(12) * 4.0, rng.choice([rng.uniform(6, 36), np.inf])
    logits = np.where(hours >= onset_h, -2, -7) + rng.normal(0, 0.4, 12)
    radicle_px = 1 + np.maximum(hours - onset_h, 0)
    return Course(Evidence(hours, logits, radicle_px, radicle_px, np.ones(12)), onset_h)


def test_the_fit_learns_a_detectors_own_scale():
    rng = np.random.default_rng(0)
    model = fit_onset_model([[faint_course(rng) for _ in range(15)] for _ in range(10)])
    score = score_onset_model(model, [faint_course(rng) for _ in range(100)])
    assert score.right_calls >= 0.98 and score.within_a_picture >= 0.98
    bare = next(
        course for course in iter(lambda: faint_course(rng), 0) if course.first_germinated == 12
    )
    assert find_onset(bare.evidence, model).confidence == pytest.approx(1, abs=0.1)


def test_calibrate_rewrites_only_the_onset_model_and_keeps_its_frames(train, tmp_path):
    path, frames = shutil.copy(SHIPPED_MODEL, tmp_path / "model.onnx"), tmp_path / "frames"
    before = Model(path).card
    train("calibrate", path, "--frames", frames, "--dishes", 2)
    after = Model(path).card
    assert after.onsets not in (None, before.onsets)
    assert after.model_copy(update={"onsets": before.onsets}) == before
    assert len(list(frames.glob("*/*.jpg"))) == 40
