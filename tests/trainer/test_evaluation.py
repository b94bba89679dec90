import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from sproutwatch.vision.card import ModelCard
from sproutwatch.vision.detections import CLASSES, Detections
from sproutwatch.vision.model import Model
from sproutwatch_trainer.datasets.sample import Sample
from sproutwatch_trainer.evaluation import metrics
from sproutwatch_trainer.evaluation.curves import follow_dishes
from sproutwatch_trainer.evaluation.report import write_report
from sproutwatch_trainer.evaluation.scoring import Evaluation, evaluate
from tests.trainer.labelling import encode_jpeg

BOXES = np.array([[x, y, x + 30, y + 30] for x, y in ((5, 5), (60, 12), (20, 70), (90, 80))])


def seeds(germinated, xyxy=BOXES):
    return Detections.from_labels(xyxy, germinated, xyxy)


def guesses(truth, rng):
    rows = rng.integers(len(truth), size=2 * len(truth)) if len(truth) else []
    xyxy = truth.xyxy[rows] + rng.normal(0, 3, (len(rows), 4))
    chances = (truth.germinated_p[rows] + rng.normal(0, 0.4, len(rows))) % 1
    return Detections(xyxy, xyxy, rng.random(len(rows)), chances, chances)


def test_average_precision_is_that_of_pycocotools(scenes, scenes_folder):
    rng = np.random.default_rng(0)
    pairs = [(guesses(scene.labels, rng), scene.labels) for scene in scenes]
    results = [
        [image, *box[:2], *(box[2:] - box[:2]), score, category]
        for image, (found, _) in enumerate(pairs, 1)
        for box, scores in zip(found.xyxy, found.class_scores, strict=True)
        for category, score in enumerate(scores, 1)
    ]
    truth = COCO(scenes_folder / "instances.json")
    reference = COCOeval(truth, truth.loadRes(np.array(results)), "bbox")
    reference.evaluate()
    reference.accumulate()
    expected = reference.eval["precision"][0, :, :, 0, -1].mean(axis=0)
    assert 0.05 < expected.min() < expected.max() < 0.95
    assert metrics.average_precisions(pairs) == pytest.approx(
        dict(zip(CLASSES, expected, strict=True))
    )


def test_a_class_with_no_labels_has_no_precision():
    pairs = [(seeds([0] * 4), seeds([0] * 4))]
    assert metrics.average_precisions(pairs) == {"ungerminated": 1, "germinated": None}


def test_the_confusion_matrix_has_a_background_and_no_repeats():
    found = seeds([0, 0, 1, 1, 0], [BOXES[0], BOXES[0] + 1, BOXES[1], BOXES[2], BOXES[3] + 200])
    calls = metrics.list_calls([(found, seeds([0, 0, 1, 1]))], min_score=0.5)
    assert metrics.confusion_matrix(calls).tolist() == [[1, 1, 0], [0, 1, 1], [1, 0, 0]]


class TwoHoursLate:
    """Reads the hour from the picture's width."""

    card = ModelCard(name="late")

    def detect(self, rgb):
        return seeds(np.array([10, 16, 20, 99]) + 2 <= rgb.shape[1] - 128)


@pytest.fixture
def time_lapse(tmp_path):
    samples = []
    for hour in range(25):
        path = tmp_path / f"dish_{hour + 1}.jpg"
        grain = np.random.default_rng(hour).integers(60, 140, (128, 128 + hour, 3), np.uint8)
        path.write_bytes(encode_jpeg(grain))
        wavering = [hour == 3, 0, 0, 0]
        labels = seeds((np.array([10, 16, 20, 99]) <= hour) | np.array(wavering, bool))
        samples.append(Sample(path, labels, "dish", frame=hour + 1))
    return samples


def test_index_errors_stand_beside_those_of_counting_less_often(time_lapse, tmp_path):
    curves = follow_dishes(TwoHoursLate(), time_lapse, interval_h=1.0)
    [dish] = curves.dishes
    assert (dish.true.onsets_h, sorted(dish.predicted.onsets_h)) == ([10, 16, 20], [12, 18, 22])
    rows = {row.index: row for row in curves.index_errors()}
    assert (rows["germ_percent"].true, rows["germ_percent"].model_percent) == (75, 0)
    assert rows["mean_germ_time"].model_percent == pytest.approx(100 * 6 / 46)
    counted = {6: 100 * 8 / 46, 12: 100 * 14 / 46, 24: 100 * 26 / 46}
    assert rows["mean_germ_time"].counting_percent == pytest.approx(counted)
    pairs = metrics.detect_all(TwoHoursLate(), time_lapse)
    calls = metrics.list_calls(pairs, 0.5)
    write_report(tmp_path / "r.html", Evaluation("late", time_lapse, pairs, calls, curves))
    page = (tmp_path / "r.html").read_text()
    assert "+13.0%" in page and "+56.5%" in page and "Called ungerminated" in page


def test_frame_numbers_alone_give_no_curves(time_lapse):
    assert follow_dishes(TwoHoursLate(), time_lapse, interval_h=None) is None


def test_the_report_keeps_names_as_text_and_says_whose_labels_they_are(scenes, tmp_path):
    image = shutil.copy(scenes[0].image, tmp_path / "<script>&.jpg")
    sample = replace(scenes[0], image=image, labels=seeds([0, 1, 0, 1]), model_labelled=True)
    write_report(tmp_path / "r.html", evaluate(Model(), [sample]))
    page = (tmp_path / "r.html").read_text()
    assert "&lt;script&gt;&amp;.jpg" in page and "<script>" not in page
    assert "model-labelled" in page


def test_the_command_prints_the_figures(train, scenes, scenes_folder, tmp_path):
    figures = json.loads(train("evaluate", scenes_folder, "--out", tmp_path / "r.html", "--json"))
    assert figures["map50"] == metrics.mean_average_precision(metrics.detect_all(Model(), scenes))
    assert np.sum(figures["confusion"][:2]) == figures["boxes"] > 0


def test_a_seed_of_unknown_class_is_neither_a_hit_nor_a_mistake(scenes):
    scene = max(scenes, key=lambda one: len(one.labels))
    unknown = replace(scene.labels, germinated_p=np.r_[np.nan, scene.labels.germinated_p[1:]])
    both = [scene, replace(scene, labels=unknown)]
    (found, truth), (fewer_found, fewer_true) = metrics.detect_all(Model(threads=1), both)
    assert (len(fewer_found), len(fewer_true)) == (len(found) - 1, len(truth) - 1)
