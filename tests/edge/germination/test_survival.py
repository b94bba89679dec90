import numpy as np
import pytest
from scipy import stats

from sproutwatch.germination.survival import Rise, SeedOnset, percent_at, turnbull


def test_exact_onsets_give_kaplan_meier():
    rng = np.random.default_rng(0)
    onsets, lost = rng.integers(1, 30, 60), rng.integers(1, 45, 60)
    seen = onsets <= lost
    seeds = [SeedOnset(t, t) for t in onsets[seen]] + [SeedOnset(t, None) for t in lost[~seen]]
    expected = stats.ecdf(stats.CensoredData(onsets[seen], right=lost[~seen])).cdf
    times = np.arange(1.0, 30)
    assert percent_at(turnbull(seeds), times) == pytest.approx(100 * expected.evaluate(times))


def test_a_wide_interval_is_shared_as_the_narrow_ones_are():
    seeds = [SeedOnset(0, 1), SeedOnset(2, 3), SeedOnset(2, 3), SeedOnset(None, 3)]
    assert turnbull(seeds) == [Rise(0, 1, pytest.approx(100 / 3)), Rise(2, 3, 100)]


def test_seeds_that_never_germinate_hold_the_curve_down():
    seeds = [SeedOnset(4, 8), SeedOnset(48, None), SeedOnset(None, None)]
    assert percent_at(turnbull(seeds), np.array([4, 6, 8, 48])) == pytest.approx([0, 25, 50, 50])
    assert turnbull([SeedOnset(48, None)]) == turnbull([]) == []


def test_an_interval_that_runs_backwards_is_refused():
    with pytest.raises(ValueError, match="before it was last ungerminated"):
        turnbull([SeedOnset(5, 4)])
