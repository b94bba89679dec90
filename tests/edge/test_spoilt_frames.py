"""The real dishes with what spoils a bench drawn on them: drops, fog, blur, odd light and glare."""

import runpy

import pytest

from sproutwatch.analysis.analyze import AnalysisOptions, analyze_recording
from sproutwatch.analysis.recordings.reader import read_recording
from sproutwatch.experiment import Layout
from sproutwatch.results.builder import load_results
from sproutwatch.store.experiments import find_experiment
from sproutwatch.vision.model import Model
from support.data import SHARED, needs_real_frames
from support.wheat import WHEAT, WHEAT_LAYOUT, wrong_wheat_onsets

pytestmark = needs_real_frames
DOUBTS = {"fogged", "blurred", "odd_light"}


@pytest.fixture(scope="module")
def model():
    return Model(threads=1)


@pytest.fixture
def analyse(tmp_path, model):
    def dish_in(folder, layout, interval_s=None, sown_at_s=None):
        options = AnalysisOptions(interval_s, sown_at_s)
        recording = read_recording(folder, interval_s)
        store = analyze_recording(recording, tmp_path / "out", model, layout, options)
        [dish] = load_results(store, find_experiment(store)).dishes
        return dish

    return dish_in


@pytest.fixture
def spoilt(tmp_path, analyse):
    def dish_and_answer(name, sown_at_s=None):
        case = runpy.run_path(SHARED / "tools" / "hard_cases.py")["CASES"][name]
        (tmp_path / "frames").mkdir()
        case.build(tmp_path / "frames")
        return analyse(tmp_path / "frames", Layout(), 1800, sown_at_s), case.right

    return dish_and_answer


@pytest.mark.parametrize(
    ("name", "doubts"),
    [
        ("droplets-1", set()),
        ("droplets-2", set()),
        ("green-night", {"odd_light"}),
        ("glare-at-first", set()),
        ("glare-on-some", set()),
        ("drying-paper", set()),
    ],
)
def test_counts_and_times_hold(spoilt, name, doubts):
    dish, right = spoilt(name)
    assert (dish.seed_count, dish.germinated_count) == (10, right.germinated)
    assert dish.indices["mean_germ_time"] == pytest.approx(right.mean_h, abs=right.within_h)
    assert DOUBTS.intersection(dish.flags) == doubts


@pytest.mark.parametrize(
    ("name", "flag"), [("slow-fog", "fogged"), ("light-fog", "fogged"), ("soft-focus", "blurred")]
)
def test_pictures_that_could_hide_a_radicle_are_flagged(spoilt, name, flag):
    dish, _ = spoilt(name)
    assert (dish.seed_count, flag in dish.flags) == (10, True)


def test_a_series_that_starts_late_counts_the_radicles_that_were_already_there(spoilt):
    dish, right = spoilt("late-start", sown_at_s=-20 * 3600)
    assert (dish.germinated_count, "no_baseline" in dish.flags) == (right.germinated, True)


def test_another_labs_wheat(analyse):
    dish = analyse(WHEAT / "img", WHEAT_LAYOUT)
    wrong, clear = wrong_wheat_onsets(dish)
    assert (dish.seed_count, clear) == (25, 23)
    assert len(wrong) <= 1
