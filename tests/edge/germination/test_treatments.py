import json
from dataclasses import replace

import numpy as np
import pytest

from sproutwatch.germination.replicates import DishOnsets, curve_measures, dish_percent
from sproutwatch.germination.survival import SeedOnset
from sproutwatch.germination.treatments import (
    DishMeasures,
    compare_treatments,
    summarise_treatments,
)

ALWAYS_H = np.arange(1, 145) / 2
# 16 h of light and 8 of dark, so that the first night covers the middle of germination.
DAYLIGHT_H = ALWAYS_H[(ALWAYS_H - 2) % 24 <= 16]


def watch(onsets_h, pictures_h):
    seen = [None, *pictures_h.tolist(), None]
    return tuple(SeedOnset(seen[at], seen[at + 1]) for at in np.searchsorted(pictures_h, onsets_h))


def dish(rng, treatment, rig="one", mean_h=22, pictures_h=ALWAYS_H, seeds=25):
    """Seeds of a dish share a delay and a viability, so they are not independent replicates."""
    onsets_h = rng.normal(mean_h + rng.normal(0, 1.5), 4, seeds)
    onsets_h[rng.random(seeds) > rng.beta(16, 4)] = np.inf
    return DishOnsets("A1", treatment, rig, "general", 0.5, 72, watch(onsets_h, pictures_h))


def dishes(count, *args, seed=0, **options):
    rng = np.random.default_rng(seed)
    return [dish(rng, *args, **options) for _ in range(count)]


def codes(statistics):
    return {caveat.code for caveat in statistics.caveats}


def test_measures_of_a_dish_worked_by_hand():
    seeds = (SeedOnset(1, 2), SeedOnset(2, 3), SeedOnset(4, 5), SeedOnset(5, 6), SeedOnset(8, None))
    (found,) = summarise_treatments([DishOnsets("A1", "a", "one", "m", 1, 8, seeds)]).dishes
    assert found.measures.pop("t90_sown_h") is None
    assert list(found.measures.values()) == pytest.approx([80, 3.5, 3.5, 4.4, 1.5, 4.5])


def test_night_onsets_do_not_all_land_at_dawn():
    lit, cycled = dishes(8, "lit"), dishes(8, "cycled", pictures_h=DAYLIGHT_H)
    statistics = summarise_treatments(lit + cycled)
    first_seen = [t.indices["mean_germ_time"].mean for t in statistics.treatments]
    assert first_seen[1] - first_seen[0] > 2
    for comparison in statistics.comparisons:
        assert abs(comparison.pairs[0].difference) < 0.5, comparison.measure
    curves, midnight = statistics.treatments[1].curves, statistics.times_h.index(22)
    assert curves.kaplan_meier[midnight] > curves.pooled[midnight] + 15
    assert (codes(statistics), statistics.until_h) == ({"wide_intervals", "cut_short"}, 66)


def test_a_real_delay_is_found_and_the_result_is_strict_json():
    statistics = summarise_treatments(dishes(5, "water") + dishes(5, "salt", mean_h=30, seed=1))
    found = json.loads(json.dumps(statistics.as_dict(), allow_nan=False))
    (times,) = (c for c in found["comparisons"] if c["measure"] == "mean_germ_time_h")
    assert times["overall"]["p"] < 0.001
    assert times["pairs"][0]["low"] < 8 < times["pairs"][0]["high"]


def false_positive_rates(experiments):
    """Per measure, how often three like treatments, uneven over two unlike rigs, differ."""
    rng, hits = np.random.default_rng(1), []
    layout = [(t, rig) for rig, own in (("warm", "aaabbc"), ("cold", "abbccc")) for t in own]
    for _ in range(experiments):
        measured = []
        for treatment, rig in layout:
            made = dish(rng, treatment, rig, 22 if rig == "warm" else 27, DAYLIGHT_H)
            measures = curve_measures(ALWAYS_H, dish_percent(made, ALWAYS_H))
            measured.append(DishMeasures("A1", treatment, rig, "", measures))
        found = compare_treatments(measured)
        hits.append(
            [[c.overall.p < 0.05, any(p.p_adjusted < 0.05 for p in c.pairs)] for c in found]
        )
    return np.mean(hits, axis=0)


def test_like_treatments_rarely_differ():
    rates = false_positive_rates(400)
    assert 0.01 < rates.mean() < 0.06
    assert rates.max() < 0.085


def test_the_grid_is_the_coarsest_and_the_end_the_earliest():
    hourly = [
        replace(d, interval_h=2, end_h=41) for d in dishes(2, "b", pictures_h=ALWAYS_H[3:80:4])
    ]
    statistics = summarise_treatments(dishes(2, "a") + hourly, every_h=1, until_h=99)
    assert (statistics.every_h, statistics.until_h) == (2, 40)
    assert codes(statistics) == {"intervals_differ", "cut_short"}


def test_a_run_that_ends_at_night_ends_at_dusk():
    ended = [replace(d, end_h=24) for d in dishes(3, "a", pictures_h=ALWAYS_H[:36])]
    assert summarise_treatments(ended).until_h == 18


def test_a_treatment_with_a_rig_to_itself_is_not_compared():
    statistics = summarise_treatments(dishes(3, "a", "one") + dishes(3, "b", "two", mean_h=30))
    assert codes(statistics) == {"confounded_with_rig"}
    for comparison in statistics.comparisons:
        assert (comparison.overall.p, comparison.pairs[0].difference) == (None, None)


def test_a_shared_control_links_two_rigs():
    layout = [("a", "one"), ("control", "one"), ("control", "two"), ("b", "two")]
    statistics = summarise_treatments([d for own in layout for d in dishes(3, *own)])
    assert not codes(statistics)
    assert [pair.reason for pair in statistics.comparisons[1].pairs] == [None] * 3


def test_it_says_when_models_or_runs_differ_or_a_dish_is_alone():
    other = replace(dishes(1, "b")[0], model="maize", experiment="later")
    found = codes(summarise_treatments([*dishes(2, "a"), other]))
    assert found == {"models_differ", "no_replication", "confounded_with_experiment"}


def test_dishes_with_nothing_to_say_give_nulls_and_caveats():
    empty = replace(dishes(1, "a")[0], seeds=())
    dead = replace(empty, seeds=(SeedOnset(72, None),) * 5)
    assert codes(summarise_treatments([empty])) == {"dish_left_out", "no_data"}
    statistics = summarise_treatments([dead, *dishes(1, "a"), replace(dead, treatment="b")])
    assert "partial_mean" in codes(statistics)
    assert statistics.treatments[0].measures["t10_sown_h"].mean is None
    assert statistics.treatments[1].measures["t50_h"].mean is None
    assert json.dumps(statistics.as_dict(), allow_nan=False)
