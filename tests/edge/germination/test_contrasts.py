import numpy as np
import pytest
from scipy import stats

from sproutwatch.germination.contrasts import (
    Mean,
    Reading,
    mean_of,
    overall_test,
    pairwise_differences,
)


def readings(rig="one", **values):
    return [Reading(name, rig, value) for name, own in values.items() for value in own]


def test_a_mean_has_students_interval_within_its_limits():
    mean = mean_of([20, 24, None, 31])
    expected = stats.ttest_1samp([20, 24, 31], 0).confidence_interval()
    assert (mean.dishes, mean.low, mean.high) == pytest.approx((3, *expected))
    assert mean_of([90, 100], limits=(0, 100)).high == 100


def test_identical_or_single_dishes_claim_no_certainty():
    assert mean_of([100, 100, 100]) == Mean(3, 100, 0)
    assert (mean_of([80]), mean_of([None])) == (Mean(1, 80), Mean(0))
    assert overall_test(readings(a=[100, 100], b=[0, 0])).reason == "the dishes do not vary"


def test_two_treatments_on_one_rig_are_welchs_test():
    a, b = [20, 22, 27], [25, 31, 40, 33, 28]
    welch = stats.ttest_ind(b, a, equal_var=False)
    (pair,) = pairwise_differences(readings(a=a, b=b))
    assert (pair.p, pair.low, pair.high) == pytest.approx(
        (welch.pvalue, *welch.confidence_interval())
    )
    assert overall_test(readings(a=a, b=b)).p == pytest.approx(welch.pvalue)


def test_one_dish_of_each_per_rig_is_a_paired_test():
    a, b = [20, 30, 45, 28], [22, 35, 46, 32]
    found = [r for rig in range(4) for r in readings(str(rig), a=[a[rig]], b=[b[rig]])]
    assert pairwise_differences(found)[0].p == pytest.approx(stats.ttest_rel(a, b).pvalue)


def test_a_slow_rig_is_not_taken_for_a_slow_treatment():
    found = readings("warm", a=[19, 20, 21], b=[20]) + readings("cold", a=[30], b=[29, 30, 31])
    assert pairwise_differences(found)[0].difference == pytest.approx(0, abs=1e-9)


def test_p_values_are_adjusted_by_holms_method():
    pairs = pairwise_differences(readings(a=[1, 2, 3], b=[4, 5, 7], c=[19, 20, 22]))
    pairs.sort(key=lambda pair: pair.p)
    expected = np.maximum.accumulate([pair.p * k for pair, k in zip(pairs, (3, 2, 1), strict=True)])
    assert [pair.p_adjusted for pair in pairs] == pytest.approx(expected)


def test_a_single_dish_is_not_tested_and_does_not_stop_the_others():
    found = readings(a=[1, 2, 3], b=[4, 5, 7], c=[20])
    assert overall_test(found) == overall_test(found[:-1])
    reasons = [pair.reason for pair in pairwise_differences(found)]
    assert reasons == [None, "no replication", "no replication"]
