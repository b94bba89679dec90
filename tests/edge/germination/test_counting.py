import numpy as np
import pytest

from sproutwatch.errors import SproutwatchError
from sproutwatch.germination.counting import count_on_grid
from sproutwatch.germination.percentiles import sown_times
from sproutwatch.germination.recounting import compare_intervals, recount


def test_an_onset_counts_at_the_first_time_at_or_after_it():
    times, counts = count_on_grid([-1, 0, 0.5, 0.51, 2.0, 2.1], 0.5, 2.3)
    assert (times.tolist(), counts.tolist()) == ([0.5, 1, 1.5, 2], [3, 1, 0, 1])


def test_steps_that_are_not_exact_in_floats_do_not_slip():
    onsets = np.cumsum([1 / 6] * 288)
    assert count_on_grid(onsets, 1 / 6, onsets[-1])[1].tolist() == [1] * 288


def test_before_the_first_time_the_grid_is_empty():
    assert [len(part) for part in count_on_grid([0.1], 0.5, 0.4)] == [0, 0]


def test_recounting_equals_counting_less_often():
    for seed in range(30):
        onsets = np.random.default_rng(seed).uniform(0, 60, 40)
        for every in (0.5, 6, 7, 24):
            found = recount(*count_on_grid(onsets, 0.5, 50), every)
            np.testing.assert_array_equal(found, count_on_grid(onsets, every, 50))


def test_recounting_never_invents_a_count():
    with pytest.raises(SproutwatchError, match="every multiple of 2"):
        recount(np.array([1.0, 2, 3, 6]), np.array([0, 1, 2, 1]), 2)


def test_times_to_shares_of_the_seeds_sown():
    assert sown_times([1, 2, 3, 4], [0, 4, 12, 0], 20) == {
        "t10_sown": 1.5,
        "t50_sown": 2.5,
        "t90_sown": None,
    }
    assert sown_times([1, 2, 3], [3, 2, 0], 10) == {
        "t10_sown": None,
        "t50_sown": 2,
        "t90_sown": None,
    }
    assert set(sown_times([], [], 0).values()) == {None}


def test_coarse_counts_are_compared_at_their_own_end():
    effects = compare_intervals(*count_on_grid([13, 20, 29], 0.5, 31), seeds=4)
    mean_times = {e.every: e for e in effects if e.index == "mean_germ_time"}
    assert (mean_times[6].until, mean_times[6].coarse_value) == (30, 24)
    assert (mean_times[24].value, mean_times[24].difference) == (16.5, 7.5)
    assert mean_times[24].difference_percent == pytest.approx(100 * 7.5 / 16.5)
    assert [e.difference for e in effects if e.index == "germ_percent"] == [0, 0, 0]
