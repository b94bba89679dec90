from types import SimpleNamespace

import pytest

from benchmarks.odd_species import KINDS
from benchmarks.review_learning import drawn
from sproutwatch.analysis.analyze import AnalysisOptions
from sproutwatch.analysis.count import count_photos
from sproutwatch.experiment import Verdict
from sproutwatch.experiments.review import record_verdict
from sproutwatch.results.builder import load_results
from sproutwatch.store.experiments import find_experiment
from sproutwatch.vision.model import Model
from sproutwatch_trainer.datasets.splitting import read_split
from sproutwatch_trainer.evaluation.metrics import Call
from sproutwatch_trainer.training.fine_tuning import FineTuned

BRIEFLY = ("--head-steps", 1, "--detector-steps", 0, "--look-steps", 0, "--batch-size", 1)


def test_one_command_goes_from_a_reviewed_folder_to_a_scored_model(train, tmp_path):
    names = drawn(KINDS["plain pea"], [28], tmp_path / "in", seed=1, dishes=3, seeds=12)
    folder, out = tmp_path / "results", tmp_path / "tuned"
    photos = {name: tmp_path / "in" / name / "0.jpg" for name in names}
    store = count_photos(photos, folder, Model(threads=1), AnalysisOptions())
    results = load_results(store, find_experiment(store))
    command = ("fine-tune", folder, "--out", out, "--name", "peas", *BRIEFLY)
    for dish in results.dishes:
        record_verdict(store, results, dish, dish.seeds[0].first_place, Verdict.EXCLUDE)
    said = train(*command)
    assert "before: " in said and "after: " in said and "Only 3 of 36 seeds were reviewed" in said
    assert Model(out / "peas.onnx").card.name == "peas"
    split = read_split(out / "run")
    assert len({*split.train, *split.validation, *split.test}) == 3
    assert "peas-" in (out / "after.html").read_text()

    record_verdict(store, results, dish, dish.seeds[1].first_place, Verdict.NEVER)
    assert "was begun from other verdicts" in train(*command)
    assert "is not empty" in train("fine-tune", folder, "--out", tmp_path)
    assert "also names the file" in train("fine-tune", folder, "--out", out, "--name", "../x")


@pytest.mark.parametrize(
    ("after", "unchanged", "better"), [(2, False, True), (3, False, False), (2, True, False)]
)
def test_only_a_better_model_is_recommended(tmp_path, after, unchanged, better):
    def scored(mistakes):
        return SimpleNamespace(calls=[Call(0, 0, 1, None, None, 1)] * mistakes, summary=str)

    tuned = FineTuned(tmp_path / "new.onnx", scored(3), scored(after), unchanged, 9, 9)
    said = " ".join(tuned.account())
    assert ("sproutwatch model install new.onnx" in said, "is no better" in said) == (
        better,
        not better,
    )
