import pytest

from sproutwatch.errors import SproutwatchError
from sproutwatch.experiments.lifecycle import start_experiment
from sproutwatch.store.experiments import list_experiments
from support.stores import START_S, make_store


def start(folder, after_h, earlier, **options):
    store = make_store(folder, {}, hours=4, **earlier)
    start_experiment(store, START_S + 3600 * after_h, 3600, **options)
    return list_experiments(store)


@pytest.mark.parametrize(
    ("earlier", "from_capture", "spans"),
    [
        ({}, None, [(1, 5), (6, None)]),
        ({}, 3, [(1, 5), (3, None)]),
        ({"last_frame": None}, 3, [(1, 5), (3, None)]),
        ({"last_frame": None, "automatic": True}, None, [(1, None)]),
    ],
)
def test_where_an_experiment_starts(tmp_path, earlier, from_capture, spans):
    listed = start(tmp_path, 5, earlier, from_capture=from_capture)
    assert [(one.first_frame, one.last_frame) for one in listed] == spans


@pytest.mark.parametrize(
    ("after_h", "earlier", "options", "cause"),
    [
        (5, {"last_frame": None}, {}, "is running"),
        (13, {"last_frame": None, "automatic": True}, {}, "is running"),
        (5, {}, {"from_capture": 6}, "no capture 6"),
        (5, {}, {"sown_at_s": START_S + 40 * 3600}, "is after"),
    ],
)
def test_a_start_that_cannot_be_meant_is_refused(tmp_path, after_h, earlier, options, cause):
    with pytest.raises(SproutwatchError, match=cause):
        start(tmp_path, after_h, earlier, **options)


def test_taking_over_keeps_what_is_not_stated_again(tmp_path):
    earlier = {"last_frame": None, "automatic": True, "sown_at_s": START_S - 60, "planned_s": 9e5}
    [taken] = start(tmp_path, 5, earlier, name="salt", sown_at_s=None, planned_s=None)
    assert (taken.name, taken.sown_at_s, taken.planned_s) == ("salt", START_S - 60, 9e5)
