import shutil

import pytest

from sproutwatch.errors import SproutwatchError
from sproutwatch.rig.backup import back_up
from sproutwatch.rig.ingest import adopt_orphans, save_frame
from sproutwatch.rig.prune import prunable_frames, prune
from sproutwatch.store.database import Store
from sproutwatch.store.frames import list_frames, read_frame
from sproutwatch.web.app import make_app
from sproutwatch.web.site import Site
from support.bench import API, Bench, Dish

DISH = Dish(312 + 312j, [2, 3, 4, None, None])
FIRST = DISH.centre + DISH.places[0]
EDITS = {
    "corrections": (
        "/corrections",
        {"dish": "A1", "x": FIRST.real, "y": FIRST.imag, "kind": "never"},
    ),
    "a design": ("/details", {"dishes": {"A1": {"lot": "7"}}}),
    "an audit": ("/audit", {"seeds": 2}),
    "experiment details": ("/details", {"name": "Salt trial"}),
}


@pytest.fixture
def bench(tmp_path):
    bench = Bench(tmp_path / "data")
    for hour in range(8):
        bench.capture(hour, DISH.detected("A1", hour))
    return bench


def page_of(folder):
    return make_app(Site(Store(folder))).test_client()


@pytest.mark.parametrize("kind", EDITS)
def test_work_done_on_a_backup_is_never_erased(bench, tmp_path, kind):
    (path, body), target = EDITS[kind], tmp_path / "backup"
    back_up(bench.store, target)
    assert page_of(target).post(API + path, json=body).status_code == 200
    before = (target / "sproutwatch.db").read_bytes()
    with pytest.raises(SproutwatchError, match=f"holds {kind} that"):
        back_up(bench.store, target)
    assert (target / "sproutwatch.db").read_bytes() == before


def test_edits_on_the_rig_reach_its_backup(bench, tmp_path):
    for lot in ("7", "8"):
        bench.post("/details", dishes={"A1": {"lot": lot}})
        back_up(bench.store, tmp_path / "backup")
    assert page_of(tmp_path / "backup").get(f"{API}/details").json["dishes"]["A1"]["lot"] == "8"


def test_a_backup_keeps_the_pictures_that_the_rig_prunes(bench, tmp_path):
    bench.post("/stop")
    assert back_up(bench.store, tmp_path / "backup") == (8, [])
    prune(bench.store, prunable_frames(bench.store))
    assert back_up(bench.store, tmp_path / "backup") == (0, [])
    assert page_of(tmp_path / "backup").post(f"{API}/audit", json={"seeds": 2}).status_code == 200


def test_a_target_with_other_or_newer_data_is_refused(bench, tmp_path):
    with pytest.raises(SproutwatchError, match="inside the data folder"):
        back_up(bench.store, bench.store.folder / "copy")
    back_up(bench.store, tmp_path / "older")
    bench.capture(8, DISH.detected("A1", 8))
    with pytest.raises(SproutwatchError, match="other data, or newer"):
        back_up(Store(tmp_path / "older"), bench.store.folder)


def test_restoring_an_older_database_adopts_the_newer_pictures(bench, tmp_path):
    back_up(bench.store, tmp_path / "backup")
    newest = bench.capture(8, DISH.detected("A1", 8))
    bench.store.close()
    shutil.copytree(tmp_path / "backup", bench.store.folder, dirs_exist_ok=True)
    store = Store(bench.store.folder)
    [adopted] = adopt_orphans(store, bench.config.dishes.layout)
    assert (adopted.id, adopted.sha256, adopted.stamp.synced) == (9, newest.sha256, False)


def test_a_picture_saved_just_before_a_crash_is_adopted_with_its_stamp(bench):
    layout, stamp = bench.config.dishes.layout, bench.clock.now()
    crash = "CREATE TEMP TRIGGER crash BEFORE INSERT ON frames BEGIN SELECT raise(FAIL, 'cut'); END"
    bench.store.execute(crash)
    with pytest.raises(Exception, match="cut"):
        save_frame(bench.store, stamp, 3, layout, lambda path: {"bytes": path.write_bytes(b"new")})
    bench.restart()
    [adopted] = adopt_orphans(bench.store, layout)
    assert (adopted.stamp, adopted.late_s, adopted.camera) == (stamp, 3, {"bytes": 3})
    assert read_frame(bench.store, list_frames(bench.store)[-1]) == b"new"
    assert adopt_orphans(bench.store, layout) == []
    assert len(list((bench.store.folder / "frames").iterdir())) == 9
