import shutil

import numpy as np
import pytest

from sproutwatch.config import parse_config
from sproutwatch.daemon.context import Context
from sproutwatch.daemon.workers.analysis import AnalysisWorker
from sproutwatch.daemon.workers.capture import CaptureWorker
from sproutwatch.daemon.workers.model_runner import ModelRunner
from sproutwatch.demo.run import SteppedClock
from sproutwatch.errors import SproutwatchError
from sproutwatch.scenes.timelapse import Dish
from sproutwatch.store import experiments
from sproutwatch.store.database import Store
from sproutwatch.store.detections import list_runs, read_detections
from sproutwatch.store.frames import list_frames, read_frame
from sproutwatch.util.images import encode_jpeg
from sproutwatch.vision.model import SHIPPED_MODEL, Model
from sproutwatch.web.app import make_app
from sproutwatch.web.site import Site
from support.stores import START_S, command, rows_of
from tests.edge.web.calling import API, judge, post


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


def test_each_frame_is_analysed_again_with_the_layout_that_it_was_taken_with(tmp_path):
    def capture_with(grid):
        settings = {
            "data_dir": tmp_path,
            "camera": {"backend": "simulated"},
            "dishes": {"grid": grid},
        }
        context = Context(parse_config(settings, "test"), clock)
        clock.elapsed_s += 1800
        CaptureWorker(context).step()
        analysis = AnalysisWorker(context, ModelRunner(context))
        while analysis.step():
            pass
        return context.store

    def cells(run):
        return [[d.cell for d in one.detections.dishes] for one in read_detections(store, run, 1)]

    clock = SteppedClock(START_S)
    capture_with("2x1")
    store = capture_with("1x2")
    command("reanalyse", "--data", tmp_path)
    assert cells(2) == cells(1) == [["A1", "A2"], ["A1", "B1"]]
    command("reanalyse", "--data", tmp_path, "--grid", "1x2")
    assert cells(3) == [[], ["A1", "B1"]]


def test_analysing_again_keeps_the_name_the_runs_and_the_corrections(analysed, tmp_path):
    frames, out = shutil.copytree(analysed / "frames", tmp_path / "frames"), tmp_path / "out"
    analysis = ("analyze", frames, "--out", out, "--interval", "12h")
    (frames / "0.jpg").rename(tmp_path / "0.jpg")
    command(*analysis)
    client = make_app(Site(store := Store(out))).test_client()
    post(client, f"{API}/details", name="Salt trial")
    judge(client, 1, "onset", frame=2)
    command("reanalyse", "--use", "--data", out)

    (tmp_path / "0.jpg").rename(frames / "0.jpg")  # so that every frame gets another number
    assert "run 1, and now in use" in command(*analysis).stderr
    experiment = experiments.find_experiment(store)
    assert (experiment.name, [run.frames for run in list_runs(store, experiment)]) == (
        "Salt trial",
        [5, 4],
    )
    assert [stored.frame for stored in read_detections(store, 2, 1)] == [2, 3, 4, 5]
    corrected = [row for row in rows_of(out / "seeds.csv") if row["seed_flags"] == "corrected"]
    assert [row["germinated_h"] for row in corrected] == ["24"]

    before = {path.name: path.read_bytes() for path in out.iterdir()}
    with pytest.raises(SproutwatchError, match="were reviewed"):
        command(*analysis, "--by-length", "--model", analysed / "other.onnx")
    (frames / "4.jpg").unlink()
    with pytest.raises(
        SproutwatchError, match="corrections, other analysis runs for other pictures"
    ):
        command(*analysis)
    assert {path.name: path.read_bytes() for path in out.iterdir()} == before


def test_a_backup_of_a_recording_holds_its_pictures(store, tmp_path):
    assert "5 new pictures" in command("backup", tmp_path / "copy", "--data", store.folder).stdout
    copy = Store(tmp_path / "copy")
    assert all(frame.path.startswith("frames/") for frame in list_frames(copy))
    pictures = [[read_frame(one, frame) for frame in list_frames(one)] for one in (store, copy)]
    assert pictures[0] == pictures[1]
