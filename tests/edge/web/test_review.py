import cmath

import numpy as np
import pytest

from sproutwatch.analysis.analyze import analyze_recording
from sproutwatch.analysis.recordings.reader import read_recording
from sproutwatch.experiment import Layout
from sproutwatch.scenes.timelapse import Rig, Stay
from sproutwatch.store.detections import add_detections, read_detections
from sproutwatch.store.experiments import find_experiment, update_experiment
from sproutwatch.util.images import decode_rgb, encode_jpeg
from sproutwatch.vision.model import Model
from sproutwatch.web.app import make_app
from sproutwatch.web.site import Site
from support.stores import Sown, make_store
from tests.edge.web.calling import API, call, dish, get, judge, place, post, refused

BARE = {"dish": "A1", "x": 312, "y": 560}


def queue(client):
    return [(s["dish"], s["seed"], s["state"]) for s in get(client, f"{API}/seeds")["seeds"]]


def hold_back(store, after_frame):
    """Returns a function that brings the later looks back, as if they had just been made."""
    later = list(read_detections(store, 1, after_frame + 1))
    for table in ("frame_detections", "dish_detections"):
        store.execute(f"DELETE FROM {table} WHERE frame > ?", after_frame)
    return lambda: [add_detections(store, 1, s) for s in later]


def test_the_least_certain_seed_is_first_until_it_is_reviewed(client):
    assert queue(client)[0] == ("A2", 3, "open")  # germinated in the very last frame
    judge(client, 3, "accept", "A2")
    assert queue(client)[-1] == ("A2", 3, "done")
    assert list(call(client, 3, "A2")["notes"]) == ["accepted"]
    assert dish(client, "A2")["germinated"] == 3


@pytest.mark.parametrize(
    ("kind", "frame", "expected"),
    [
        ("accept", 7, (5, 4, 9)),
        ("onset", 3, (5, 4, 8)),
        ("never", None, (5, 3, 10)),
        ("exclude", None, (4, 3, 10)),
        ("not_a_seed", None, (4, 3, 10)),
    ],
)
def test_a_verdict_changes_the_indices_and_can_be_undone(client, kind, frame, expected):
    def numbers():
        return tuple(dish(client)[key] for key in ("seeds", "germinated", "mean_germ_time"))

    ids = judge(client, 1, kind, frame=frame)
    assert numbers() == expected
    assert call(client, 1)["model_onset_frame"] == 7
    post(client, f"{API}/undo", ids=ids)
    assert numbers() == (5, 4, 9)
    assert "already" in refused(client, f"{API}/undo", ids=ids)


def test_a_missed_seed_is_added_and_taken_back_with_all_that_was_said_of_it(client):
    assert get(client, f"{API}/seed", **BARE, frame=25)["call"] is None
    added = post(client, f"{API}/corrections", **BARE, kind="never")["ids"]
    assert (dish(client)["seeds"], dish(client)["germinated"]) == (6, 4)
    judge(client, 6, "onset", frame=15)
    assert (dish(client)["germinated"], dish(client)["mean_germ_time"]) == (5, 10)
    post(client, f"{API}/undo", ids=added)
    assert dish(client)["seeds"] == 5
    assert "correction_unmatched" not in dish(client)["flags"]


def test_verdicts_that_cannot_be_meant_are_refused(client):
    path, first = f"{API}/corrections", place(client, 1)
    assert "no evidence" in refused(client, path, **first, kind="onset", frame=99)
    assert "needs its frame" in refused(client, path, **first, kind="onset")
    assert "no seed there" in refused(client, path, **BARE, kind="exclude")
    assert "outside" in refused(client, path, **BARE | {"x": 5000}, kind="never")
    assert "no dish" in refused(client, path, **BARE | {"dish": "Z9"}, kind="never")


@pytest.mark.parametrize("kind", ["accept", "never"])
def test_not_yet_germinated_does_not_hide_a_later_onset(store, client, kind):
    bring_back = hold_back(store, after_frame=9)
    judge(client, 4, kind)
    assert ("A1", 4, "done") in queue(client)
    bring_back()
    assert call(client, 4)["onset_frame"] == 13
    assert ("A1", 4, "open") in queue(client)


def test_an_overruled_seed_comes_back_when_there_are_new_pictures(store, client):
    bring_back = hold_back(store, after_frame=9)
    judge(client, 1, "never")
    assert ("A1", 1, "done") in queue(client)
    bring_back()
    assert call(client, 1)["onset_frame"] is None
    assert queue(client)[0] == ("A1", 1, "recheck")


def test_verdicts_outlive_another_analysis(store, client, tmp_path):
    judge(client, 1, "accept")
    judge(client, 2, "onset", frame=5)
    other = make_store(tmp_path / "other", {"A1": Sown([9, 11, 13, 15, None])}, hours=24)
    for seen in read_detections(other, 1, 1):
        add_detections(store, 2, seen._replace(model="later"))
    update_experiment(store, find_experiment(store).id, run=2, last_frame=25)
    assert [call(client, seed)["onset_frame"] for seed in (1, 2, 3)] == [7, 5, 14]
    assert list(call(client, 1)["notes"]) == ["corrected"]


def test_a_strip_holds_the_seed_still_while_its_dish_is_turned(tmp_path):
    rig = Rig(1, (1, 1))
    sown = rig.stays[0].dish
    rig.stays = [Stay(sown, "A1", until_h=7), Stay(sown, "A1", from_h=7, turn_deg=70)]
    (tmp_path / "in").mkdir()
    for at in range(5):
        (tmp_path / f"in/{at}.jpg").write_bytes(encode_jpeg(rig.frame(3 + at)))
    recording = read_recording(tmp_path / "in", 3600, None, None, None)
    store = analyze_recording(recording, tmp_path / "out", Model(threads=1), Layout((1, 1)))
    client = make_app(Site(store)).test_client()
    frames = get(client, f"{API}/seed", **place(client, 1))["strip"]["frames"]
    before, after = (
        decode_rgb(client.get(f["picture"]).data, "")[70:-70, 70:-70] for f in frames[-2:]
    )
    assert np.corrcoef(before.ravel(), after.ravel())[0, 1] > 0.85
    mark = dish(client)["marks"][0]
    assert not cmath.isclose(complex(*mark["now"]), complex(mark["x"], mark["y"]), abs_tol=30)
    tapped = get(client, f"{API}/seed", dish="A1", x=mark["now"][0], y=mark["now"][1], frame=5)
    assert tapped["call"]["seed"] == 1
