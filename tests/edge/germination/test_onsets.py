import numpy as np
import pytest

from sproutwatch.germination.onsets import find_onset


def onset(*logits):
    return find_onset(np.arange(len(logits)) / 2, np.array(logits, float))


@pytest.mark.parametrize(
    ("logits", "index"),
    [
        ([-5] * 10 + [5] * 10, 10),
        (
            [-5] * 10 + [11] + [-5] * 5 + [5] * 4,
            16,
        ),  # one wild frame weighs no more than a sure one
        ([-5] * 10 + [5] * 4 + [-11] + [5] * 4, 10),
        ([-5] * 20, None),
        ([2] * 20, None),  # a beak
        ([2] * 10 + [8] * 10, 10),
        ([8] * 20, 0),  # the pictures began late
        ([-5], None),
    ],
)
def test_the_change_point(logits, index):
    assert onset(*logits).index == index


def test_a_call_on_the_last_frame_or_two_is_provisional():
    assert [onset(*[-5] * 10, *[5] * n).provisional for n in (1, 2, 3)] == [True, True, False]


def test_daily_pictures_do_not_take_the_radicle_for_the_baseline():
    assert find_onset(np.array([0, 24, 48]), np.array([-5, 3, 3.5])).index == 1


def test_wavering_evidence_is_less_certain():
    courses = [-2] * 8 + [1, 0] * 8, [-5] * 8 + [1, -2] * 6 + [5] * 4, [-5] * 12 + [5] * 12
    faint, wavering, plain = (
        find_onset(np.arange(24) * 2.0, np.array(course, float)).confidence for course in courses
    )
    assert faint < 0.7 < wavering < 0.9 < 0.95 < plain


def test_more_pictures_of_the_same_course_are_no_more_certain():
    course = np.array([-4.0] * 6 + [-1, 0, 1, 0, 2, 3, 3, 3])
    sparse = find_onset(np.arange(14) * 2.0, course)
    dense = find_onset(np.arange(56) / 2, course.repeat(4))
    assert dense.confidence == pytest.approx(sparse.confidence, abs=0.1)


def test_a_radicle_that_is_lost_in_a_tangle_still_counts():
    hours, logits = np.arange(20) * 2.0, np.array([-4.0] * 6 + [2, 6, 6] + [-2] * 11)
    assert find_onset(hours, logits).index is None
    assert find_onset(hours, logits, unclear=hours > 16).index == 6


def test_a_faint_rise_dates_the_onset_only_if_a_radicle_follows_it():
    assert onset(*[-4] * 30, -2, -1.5, -1, 3, 6, 6, 6).index == 30
    assert onset(*[-4] * 30, *[-1] * 7).index is None


def test_a_shed_coat_does_not_undo_hours_of_radicle():
    assert onset(*[-5] * 10, *[7] * 30, *[-5] * 200).index == 10
    assert onset(*[-5] * 10, *[7] * 6, *[-5] * 200).index is None
