import json
import math
from pathlib import Path

import numpy as np
import pytest

from sproutwatch.germination.indices import INDEX_NAMES, compute_index_rows, compute_indices

CASES = json.loads(Path(__file__).with_name("cases.json").read_text())


def random_series(seed):
    rng = np.random.default_rng(seed)
    times = np.cumsum(rng.uniform(0.1, 3, rng.integers(1, 30)))
    counts = rng.poisson(rng.choice([0.1, 1, 5]), len(times))
    return times, counts, int(counts.sum() + rng.integers(1, 9))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_agrees_with_germinationmetrics(case):
    found = compute_indices(case["times"], case["counts"], case["seeds"])
    assert set(found) == set(case["expected"])
    for name, expected in case["expected"].items():
        close = None if expected is None else pytest.approx(expected, rel=1e-9, abs=1e-12)
        assert found[name] == close, name


@pytest.mark.parametrize("series", [([], [], 10), ([], [], 0), ([1, 2], [0, 0], 0)])
def test_no_counts_or_no_seeds_give_only_nulls(series):
    assert compute_indices(*series) == dict.fromkeys(INDEX_NAMES)


def test_rounding_does_not_make_a_uniformity_out_of_one_time():
    found = compute_indices([0.05, 0.1], [0, 3], 5)
    assert (found["cu_germ"], found["var_germ_time"]) == (None, 0)


@pytest.mark.parametrize(
    "series",
    [([0, 1], [0, 1], 5), ([2, 1], [1, 1], 5), ([1], [-1], 5), ([1], [6], 5), ([1], [0.5], 5)],
)
def test_impossible_series_are_refused(series):
    with pytest.raises(ValueError):
        compute_indices(*series)


def test_values_are_strict_json_and_within_their_bounds():
    for seed in range(200):
        times, counts, seeds = random_series(seed)
        found = json.loads(json.dumps(compute_indices(times, counts, seeds), allow_nan=False))
        assert 0 <= found["peak_germ_percent"] <= found["germ_percent"] <= 100
        if counts.sum() > 1:
            first, last = found["first_germ_time"], found["last_germ_time"]
            assert first - 1e-9 <= found["mean_germ_time"] <= last + 1e-9
            assert 0 <= found["germ_synchrony"] <= 1
            assert 0 <= found["germ_uncertainty"] <= math.log2(np.count_nonzero(counts)) + 1e-9


def test_a_change_of_unit_scales_each_index_by_a_whole_power():
    powers = {name: set() for name in INDEX_NAMES}
    for seed in range(50):
        times, counts, seeds = random_series(seed)
        days, hours = (compute_indices(times * k, counts, seeds) for k in (1, 24))
        for name in INDEX_NAMES:
            assert (days[name] is None) == (hours[name] is None)
            if days[name]:
                powers[name].add(round(math.log(np.sum(hours[name]) / np.sum(days[name]), 24), 9))
    assert all(len(found) == 1 and found <= {-2, -1, 0, 1, 2} for found in powers.values())


def test_a_row_does_not_depend_on_its_neighbours():
    counts = np.random.default_rng(0).poisson(0.3, (60, 6))
    times, seeds = [1, 2, 3, 6, 7, 9], counts.sum(axis=1)
    for row, series, sown in zip(
        compute_index_rows(times, counts, seeds), counts, seeds, strict=True
    ):
        assert list(row) == list(compute_indices(times, series, sown).values())
