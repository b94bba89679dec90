import shutil

import numpy as np
import pytest

from sproutwatch.errors import SproutwatchError
from sproutwatch.scenes.timelapse import Dish
from sproutwatch.store import experiments
from sproutwatch.store.database import Store
from sproutwatch.store.detections import list_runs
from sproutwatch.util.images import encode_jpeg
from sproutwatch.vision.model import SHIPPED_MODEL, Model
from support.stores import command, rows_of


@pytest.fixture(scope="module")
def analysed(tmp_path_factory):
    folder, dish = tmp_path_factory.mktemp("analysed"), Dish(np.random.default_rng(1))
    (folder / "frames").mkdir()
    for at in range(5):
        (folder / f"frames/{at}.jpg").write_bytes(encode_jpeg(dish.picture(12 * at)))
    (folder / "design.csv").write_text("dish,treatment,sown_at\nA1,water,0\n")
    options = ("--design", folder / "design.csv", "--count-every", "1d", "--unit", "d")
    command("analyze", folder / "frames", "--out", folder / "out", "--interval", "12h", *options)
    # An ONNX file with a doc string appended is the same network under another id.
    (folder / "other.onnx").write_bytes(SHIPPED_MODEL.read_bytes() + b"\x32\x01x")
    return folder


@pytest.fixture
def store(analysed, tmp_path):
    return Store(shutil.copytree(analysed / "out", tmp_path / "out"))


def test_a_new_run_keeps_the_old_one_the_design_and_the_counting(analysed, store):
    data, other = ("--data", store.folder), analysed / "other.onnx"
    (before,) = rows_of(store.folder / "dishes.csv")
    stated = [before[name] for name in ("treatment", "time_zero", "time_unit", "until")]
    assert stated == ["water", "confirmed", "d", "2"]
    command("reanalyse", "--model", other, *data)
    assert experiments.find_experiment(store).run == 1
    listed = command("experiment", "runs", "--use", 2, *data).stdout.splitlines()
    assert Model(other).id in listed[2] and "in use" in listed[2]
    changed = {"run": "2", "model": Model(other).id}
    assert rows_of(store.folder / "dishes.csv") == [before | changed]
    command("export", "--run", 1, "--format", "dishes", "--out", store.folder / "old", *data)
    assert rows_of(store.folder / "old/dishes.csv")[0]["model"] == before["model"]


def test_an_interrupted_run_cannot_be_chosen_and_is_finished_later(store):
    command("reanalyse", "--data", store.folder)
    for table in ("frame_detections", "dish_detections"):
        store.execute(f"DELETE FROM {table} WHERE run = 2 AND frame > 3")
    with pytest.raises(SproutwatchError, match="lacks some of the pictures"):
        command("experiment", "runs", "--use", 2, "--data", store.folder)
    command("reanalyse", "--use", "--data", store.folder)
    experiment = experiments.find_experiment(store)
    assert [run.frames for run in list_runs(store, experiment)] == [5, 5] and experiment.run == 2


def test_a_running_experiment_stays_on_its_run(store):
    store.execute("UPDATE experiments SET last_frame = NULL")
    for words in (("reanalyse", "--use"), ("experiment", "runs", "--use", 1)):
        with pytest.raises(SproutwatchError, match="is running"):
            command(*words, "--data", store.folder)


def test_lost_pictures_are_named(store):
    store.execute("UPDATE frames SET path = 'gone.jpg' WHERE id = 3")
    assert "gone.jpg is missing" in command("reanalyse", "--data", store.folder).stderr
    store.execute("UPDATE frames SET path = 'gone.jpg'")
    with pytest.raises(SproutwatchError, match="pruned, moved or deleted"):
        command("reanalyse", "--data", store.folder)
