import numpy as np
import pytest

from sproutwatch.germination.growth import fit_growth


def growth(*lengths_mm, onset=2):
    return fit_growth(np.arange(len(lengths_mm)) * 2.0, np.array(lengths_mm, float), onset, 2, 10)


def test_rate_and_time_to_the_set_length_ignore_noise_before_the_onset():
    fitted = growth(0.4, 3, 0.5, 1.5, 2.5, 3.5, 4.5)
    assert fitted.lengths_mm.tolist() == [0, 0, 0.5, 1.5, 2.5, 3.5, 4.5]
    assert (fitted.reached, fitted.rate_mm_per_h) == (4, pytest.approx(0.5))


def test_one_wild_frame_changes_nothing_much():
    fitted = growth(0, 0, 0.5, 0.7, 12, 1.1, 1.3, 1.5, 2.4, 2.8)
    assert fitted.reached == 8 and np.isfinite(fitted.lengths_mm).all()


@pytest.mark.parametrize("later_mm", [(11, 12, 9, 8), (3, 3, 9, 9)])
def test_a_root_that_is_too_long_or_seems_to_shrink_has_no_length_from_then_on(later_mm):
    fitted = growth(0, 0, 1, 4, 7, 8, *later_mm)
    assert np.isnan(fitted.lengths_mm).tolist() == [False] * 6 + [True] * 4
    assert fitted.reached == 3


def test_doubted_lengths_stay_empty_and_say_nothing_of_the_set_length():
    fitted = growth(np.nan, 0, 0.5, 1.5, np.nan, np.nan, 4.5, np.nan)
    np.testing.assert_equal(fitted.lengths_mm, [0, 0, 0.5, 1.5, np.nan, np.nan, 4.5, np.nan])
    assert (fitted.reached, fitted.rate_mm_per_h) == (6, pytest.approx(0.5))
    assert fitted.informative.tolist() == [True] * 4 + [False] * 2 + [True] * 2
    assert growth(0, 0, np.nan, np.nan).informative.tolist() == [True, True, False, False]


def test_a_root_that_outgrew_the_limit_in_a_gap_has_reached_the_length():
    fitted = growth(0, 0, 14, 15)
    assert (fitted.reached, fitted.rate_mm_per_h) == (2, None)


def test_an_ungerminated_seed_has_no_growth():
    fitted = growth(0.3, 2.5, 2.5, onset=None)
    assert (fitted.lengths_mm.tolist(), fitted.reached, fitted.rate_mm_per_h) == (
        [0] * 3,
        None,
        None,
    )
