"""What any onset model must do: the shipped detector's, and the one for cards that have none."""

import numpy as np
import pytest
from pydantic import ValidationError

from sproutwatch.germination.onset_signs import Evidence
from sproutwatch.germination.onsets import OnsetModel, default_onset_model, find_onset
from sproutwatch.vision.model import Model

BARE, ROOT = -4.5, 6


@pytest.fixture(scope="module", params=["shipped", "default"])
def onset(request):
    model = Model().card.onsets if request.param == "shipped" else None

    def find(logits, lengths_px=None, step_h=2.0, clarity=1.0, control=True):
        """Unless lengths are given, a root grows by 1.5 px an hour while the logits show it."""
        logits, hours = np.array(logits, float), step_h * np.arange(len(logits))
        if lengths_px is None:
            lengths_px = 2 + 1.5 * step_h * np.cumsum(logits > 3) * (logits > 3)
        lengths_px = np.array(lengths_px, float)
        reach_px, clarity = np.nan_to_num(lengths_px, nan=5), clarity * np.ones(len(hours))
        return find_onset(Evidence(hours, logits, lengths_px, reach_px, clarity, control), model)

    return find


@pytest.mark.parametrize("step_h", [0.5, 2, 6, 24])
@pytest.mark.parametrize(
    ("logits", "index"),
    [
        ([BARE] * 10 + [ROOT] * 10, 10),
        ([BARE] * 10 + [ROOT] * 4 + [BARE] + [ROOT] * 5, 10),
        ([BARE] * 20, None),
        ([2] * 20, None),  # a beak
        ([2] * 10 + [8] * 10, 10),
        ([BARE], None),
        ([ROOT], 0),
    ],
)
def test_the_change_point(onset, logits, index, step_h):
    assert onset(logits, step_h=step_h).index == index


def test_one_wild_frame_is_no_onset(onset):
    lengths_px = [2] * 10 + [5] + [2] * 5 + [3, 6, 9, 12]
    assert onset([BARE] * 10 + [11] + [BARE] * 5 + [ROOT] * 4, lengths_px).index == 16
    assert onset([BARE] * 10 + [11] + [BARE] * 9).index is None


def test_a_call_on_the_last_frame_or_two_is_provisional(onset):
    calls = [onset([BARE] * 10 + [ROOT] * count) for count in (1, 2, 3)]
    assert [call.provisional for call in calls] == [True, True, False]


def test_a_radicle_grows_and_a_droplet_does_not(onset):
    logits = [BARE] * 4 + [2.5] * 20
    assert onset(logits, [2] * 4 + [4] * 20).index is None
    assert onset(logits, np.r_[[2] * 4, 4 + 2 * np.arange(20)]).index == 4


def test_in_a_late_series_a_seed_is_not_its_own_control(onset):
    assert onset([4] * 10, [4] * 10, step_h=0.5, control=False).index == 0
    assert onset([8] * 10, 20 + 3 * np.arange(10)).index == 0


def test_wavering_evidence_is_less_certain(onset):
    courses = [-2] * 8 + [1, 0] * 8, [BARE] * 8 + [1, -2] * 6 + [4] * 4, [BARE] * 12 + [ROOT] * 12
    faint, wavering, plain = (onset(course).confidence for course in courses)
    assert max(faint, wavering) < plain and plain > 0.95


def test_more_pictures_of_the_same_course_are_no_more_certain(onset):
    course = np.array([-4.0] * 6 + [-1, 0, 1, 0, 2, 4, 4, 4])
    dense = onset(course.repeat(4), step_h=0.5)
    assert dense.confidence == pytest.approx(onset(course).confidence, abs=0.1)


def test_poor_pictures_are_less_evidence_that_there_is_no_radicle(onset):
    clear, foggy = (onset([-3] * 20, clarity=np.r_[[1] * 8, [late] * 12]) for late in (1, 0.1))
    assert (clear.index, foggy.index) == (None, None)
    assert 1 - foggy.confidence > 2 * (1 - clear.confidence)


def test_poor_pictures_do_not_bound_an_onset(onset):
    logits, lengths_px = [BARE] * 10 + [ROOT] * 6, np.r_[[2] * 10, 9 + 3 * np.arange(6)]
    clear = onset(logits, lengths_px)
    foggy = onset(logits, lengths_px, clarity=np.r_[[1] * 6, [0.1] * 4, [1] * 6])
    assert (clear.index, clear.doubted, foggy.index) == (10, 0, 10)
    assert 1 <= foggy.doubted <= 4


def test_a_radicle_that_is_lost_in_a_tangle_still_counts(onset):
    lengths_px = [2] * 6 + [3, 6, 9] + [np.nan] * 11
    assert onset([BARE] * 6 + [2, 6, 6] + [-2] * 11, lengths_px).index == 6


def test_a_shed_coat_does_not_undo_hours_of_radicle(onset):
    assert onset([BARE] * 10 + [7] * 30 + [BARE] * 200, step_h=0.5).index == 10
    assert onset([BARE] * 10 + [7] * 2 + [BARE] * 200, step_h=0.5).index is None


@pytest.mark.parametrize("step_h", [0.5, 2, 24])
def test_without_lengths_a_root_is_not_held_to_grow(onset, step_h):
    assert onset([BARE] * 10 + [4] * 40, [np.nan] * 50, step_h).index == 10


def test_weights_for_other_signs_are_refused():
    fields = default_onset_model().model_dump()
    del fields["weights"]["logit_now"]
    with pytest.raises(ValidationError, match="signs"):
        OnsetModel(**fields)
