import pytest

from sproutwatch.results.timeline import date_stamps
from sproutwatch.util.times import Stamp


@pytest.mark.parametrize(
    ("stamps", "wanted_s", "sure"),
    [
        # A jump of the wall clock re-dates the whole boot, and keeps its steps.
        ([(1000, 0, "a", True), (5060, 60, "a", True)], [5000, 5060], [True, True]),
        ([(0, 0, "a", False), (9060, 60, "a", True)], [9000, 9060], [True, True]),
        ([(100, 0, "a", False), (900, 60, "a", False)], [100, 160], [False, False]),
        ([(1000, 0, "a", True), (4000, 5, "b", True)], [1000, 4000], [True, True]),
        # A boot that starts in the past follows one interval after the frame before it.
        (
            [(1000, 0, "a", True), (10, 5, "b", False), (70, 65, "b", False)],
            [1000, 1060, 1120],
            [True, False, False],
        ),
    ],
)
def test_frames_are_dated_by_the_clock_that_can_be_trusted(stamps, wanted_s, sure):
    moments = date_stamps([Stamp(*stamp) for stamp in stamps], interval_s=60)
    assert moments == list(zip(wanted_s, sure, strict=True))
