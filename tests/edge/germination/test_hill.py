from dataclasses import asdict

import numpy as np
import pytest

from sproutwatch.germination.hill import fit_hill, hill_percent

TIMES = np.arange(1, 97) / 2


def counts_from(a, b, c, seeds=1_000_000):
    return np.diff(np.round(seeds * a / 100 * TIMES**b / (c**b + TIMES**b)), prepend=0), seeds


def test_reads_a_known_curve():
    fit = fit_hill(TIMES, *counts_from(80, 6, 20))
    assert (fit.a, fit.b, fit.c) == pytest.approx((80, 6, 20), rel=1e-4)
    fine = np.linspace(0, 48, 48_001)
    curve = hill_percent(fine, 80, 6, 20)
    slope = np.gradient(curve, fine)
    steepest = slope.argmax()
    expected = {
        "t10_sown": np.interp(10, curve, fine),
        "t50_sown": np.interp(50, curve, fine),
        "t50_germinated": np.interp(40, curve, fine),
        "uniformity": np.interp(72, curve, fine) - np.interp(8, curve, fine),
        "time_of_max_rate": fine[steepest],
        "lag": fine[steepest] - curve[steepest] / slope[steepest],
        "area": curve.mean() * 48,
    }
    assert {name: getattr(fit, name) for name in expected} == pytest.approx(expected, rel=1e-3)
    assert (fit.t90_sown, fit.reason) == (None, None)


def test_hours_and_days_give_the_same_curve():
    counts = [0, 0, 15, 15, 9, 1, 2, 1, 0, 0]
    days, hours = (fit_hill(np.arange(1, 11) * k, counts, 43) for k in (1, 24))
    assert (hours.a, hours.b, hours.c) == pytest.approx((days.a, days.b, 24 * days.c))
    assert days.a <= 100


@pytest.mark.parametrize(
    ("series", "reason"),
    [
        (([], [], 0), "fewer than 4 counts"),
        (([1, 2, 3, 4], [0, 0, 0, 0], 9), "no seed germinated"),
        (([1, 2, 3], [1, 5, 1], 9), "fewer than 4 counts"),
        (([1, 2, 3, 4], [0, 8, 0, 0], 9), "fewer than 3 times"),
        ((TIMES, *counts_from(90, 6, 50)), "not levelled off"),
        (([1, 2, 3, 4, 5], [30, 5, 2, 1, 0], 40), "before the first count"),
    ],
)
def test_a_fit_that_cannot_be_made_is_null_with_a_reason(series, reason):
    fit = asdict(fit_hill(*series))
    assert reason in fit.pop("reason")
    assert set(fit.values()) == {None}
