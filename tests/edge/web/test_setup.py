import time
from dataclasses import replace

import cv2
import pytest

from sproutwatch.analysis.reanalyse import reanalyse
from sproutwatch.config import parse_config
from sproutwatch.daemon.context import Context
from sproutwatch.daemon.workers.analysis import AnalysisWorker
from sproutwatch.daemon.workers.capture import CaptureWorker
from sproutwatch.daemon.workers.model_runner import ModelRunner
from sproutwatch.daemon.workers.preview import PreviewWorker
from sproutwatch.demo.run import SteppedClock
from sproutwatch.experiment import Layout
from sproutwatch.store.detections import read_detections
from sproutwatch.store.experiments import find_experiment
from sproutwatch.store.frames import list_frames
from sproutwatch.util.images import decode_rgb, encode_jpeg
from sproutwatch.vision.dishes import find_dishes
from sproutwatch.vision.model import Model
from sproutwatch.web.app import make_app
from sproutwatch.web.site import Site
from support.rig import picture
from tests.edge.web.calling import API, dish, get, post, refused

BENCH, PREVIEW = "/api/bench", "/api/bench/preview"


class SteppedRig:
    """The daemon's own workers, stepped in turn, with the page on the same store."""

    def __init__(self, folder, grid="2x1", **camera):
        camera = {"backend": "simulated", "seed": 1} | camera
        settings = {"data_dir": folder, "camera": camera, "dishes": {"grid": grid}}
        config, self.clock = parse_config(settings, "test"), SteppedClock(time.time() - 86400)
        self.context = context = Context(config, self.clock)
        self.store, self.capturer = context.store, CaptureWorker(context)
        self.previewer = PreviewWorker(context, self.capturer)
        self.analysis = AnalysisWorker(context, ModelRunner(context))
        self.client = make_app(Site(self.store, config)).test_client()

    def tick(self, later_s=0, analyse=True):
        self.clock.elapsed_s += later_s
        self.previewer.step(self.capturer.step())
        while analyse and self.analysis.step():
            pass

    def preview(self, later_s=0):
        post(self.client, PREVIEW)
        self.tick(later_s, analyse=False)
        return get(self.client, BENCH)

    def cells(self, frame, run=1):
        [seen] = read_detections(self.store, run, frame, frame)
        return {detected.cell: detected.rim for detected in seen.detections.dishes}


def folder_rig(tmp_path, *pictures, grid="2x1"):
    (tmp_path / "camera").mkdir()
    for at, content in enumerate(pictures):
        (tmp_path / f"camera/{at}.jpg").write_bytes(content)
    return SteppedRig(tmp_path / "data", grid, backend="folder", path=tmp_path / "camera")


def test_any_corner_can_be_a1():
    rgb = decode_rgb(picture(0, (2, 2)), "")
    for shape in ("round", "tray"):
        usual = find_dishes(rgb, Layout((2, 2), shape))
        for corner, cell in {"top_right": "A2", "bottom_left": "B1", "bottom_right": "B2"}.items():
            named = find_dishes(rgb, Layout((2, 2), shape, a1_corner=corner))
            assert (named["A1"], named[cell]) == (usual[cell], usual["A1"])


def test_a_preview_does_not_age_the_simulated_rig(tmp_path):
    rig = SteppedRig(tmp_path, "1x1")
    rig.tick(analyse=False)
    assert rig.preview(60)["picture"]["at_s"] == rig.clock.now().wall_s
    rig.tick(1740, analyse=False)
    assert [frame.camera["simulated_h"] for frame in list_frames(rig.store)] == [0, 0.5]


def test_a_preview_shows_the_focus_and_uses_up_no_picture(tmp_path):
    blurred = encode_jpeg(cv2.GaussianBlur(decode_rgb(picture(0), ""), (0, 0), 2))
    rig = folder_rig(tmp_path, blurred, picture(0), grid="1x1")
    rig.tick(analyse=False)
    soft = get(rig.client, BENCH)["picture"]["sharpness"]
    assert rig.preview(60)["picture"]["sharpness"] > soft + 0.2
    assert rig.client.get("/preview.jpg?full").data == picture(0)
    rig.tick(1740, analyse=False)
    assert [frame.camera["source"] for frame in list_frames(rig.store)] == ["0.jpg", "1.jpg"]
    assert "no new picture" in rig.preview(60)["problem"]


def test_a_preview_waits_if_a_hung_camera_could_delay_a_capture(tmp_path):
    rig = SteppedRig(tmp_path, "1x1")
    rig.tick(analyse=False)
    context = rig.context
    context.config = context.config.model_copy(
        update={"camera": context.config.camera.model_copy(update={"backend": "usb"})}
    )
    rig.previewer = PreviewWorker(context, rig.capturer)  # allows for a USB camera's deadlines
    assert not rig.preview(1800 - 800)["waiting"]
    assert rig.preview(20)["waiting"]
    rig.tick(780, analyse=False)
    bench = get(rig.client, BENCH)
    assert not bench["waiting"] and bench["picture"]["at_s"] == rig.clock.now().wall_s
    assert [frame.late_s for frame in list_frames(rig.store)] == [0, 0]


def test_no_experiment_spans_a_change_of_corner(tmp_path):
    rig = SteppedRig(tmp_path)
    rig.tick(analyse=False)
    post(rig.client, BENCH, a1_corner="top_right", size_mm=60)
    rig.tick()
    assert not get(rig.client, "/api/rig")["experiments"]
    rig.tick(1800)
    assert find_experiment(rig.store).first_frame == 2
    assert rig.cells(1)["A1"].x < 648 < rig.cells(2)["A1"].x
    assert [frame.layout.size_mm for frame in list_frames(rig.store)] == [85, 60]
    assert "rename" in refused(rig.client, BENCH, a1_corner="top_left")
    post(rig.client, f"{API}/stop")
    post(rig.client, BENCH, a1_corner="top_left")
    assert "another corner" in refused(rig.client, "/api/experiments", from_capture=1)
    again = reanalyse(rig.store, find_experiment(rig.store), Model(threads=1))
    assert rig.cells(2, again.number) == rig.cells(2)


def test_an_outline_placed_by_hand_brings_a_missed_dish_into_the_results(tmp_path):
    rgb = decode_rgb(picture(3, (2, 1)), "").copy()
    right = find_dishes(rgb, Layout((2, 1)))["A2"]
    floor = cv2.circle(0 * rgb[..., 0], (round(right.x), round(right.y)), 262, 1, -1) > 0
    rimless = rgb.copy()
    rimless[:, 648:] = rgb[round(right.y) - 200 : round(right.y) + 200, 800:1100].mean(axis=(0, 1))
    weight = cv2.GaussianBlur(floor.astype("f"), (0, 0), 12)[..., None]
    rimless = encode_jpeg((rimless * (1 - weight) + rgb * weight).astype("u1"))
    rig = folder_rig(tmp_path, rimless, rimless)
    rig.tick()
    assert list(rig.cells(1)) == ["A1"]
    post(rig.client, BENCH, placed=[[right.x, right.y, 290]])
    rig.tick(1800)
    assert rig.cells(2)["A2"] == replace(right, radius_px=290)
    assert dish(rig.client, "A2")["seeds"] == 10


def test_an_outline_may_not_rename_a_running_experiments_dish(tmp_path):
    rgb = cv2.copyMakeBorder(decode_rgb(picture(3), ""), 0, 0, 620, 700, cv2.BORDER_REPLICATE)
    rig = folder_rig(tmp_path, encode_jpeg(rgb))
    rig.tick()
    assert list(rig.cells(1)) == ["A1"]
    assert "rename A1 to A2" in refused(rig.client, BENCH, placed=[[320, 324, 300]])
    assert "not a 2x1 grid" in refused(
        rig.client, BENCH, placed=[[320, 324, 300], [1570, 324, 300]]
    )


def test_a_start_that_fails_leaves_nothing(client):
    assert "is running" in refused(client, "/api/experiments")
    post(client, f"{API}/stop")
    assert "ended already" in refused(client, f"{API}/stop")
    assert "sowing time" in refused(client, "/api/experiments", sown_at_s=time.time() + 10 * 86400)
    assert "seeds_sown" in refused(client, "/api/experiments", dishes={"A1": {"seeds_sown": 0}})
    [listed] = get(client, "/api/rig")["experiments"]
    assert listed["automatic"] is False


def test_describing_changes_only_what_is_sent(store, client):
    first_s = list_frames(store)[0].stamp.wall_s
    post(client, f"{API}/details", sown_at_s=first_s - 7200, dishes={"A1": {"lot": "L1"}, "B1": {}})
    post(client, f"{API}/details", name="Renamed")
    assert dish(client)["mean_germ_time"] == pytest.approx(11)
    assert (get(client, f"{API}/details")["dishes"]["A1"]["lot"], dish(client)["treatment"]) == (
        "L1",
        "water",
    )
    assert get(client, API)["not_found"] == []


def test_deleting_pictures_keeps_results_and_spares_a_running_experiment(tmp_path):
    rig = SteppedRig(tmp_path, "1x1")
    for _ in range(3):
        rig.tick(1800)
    assert post(rig.client, "/api/disk/prune", experiment="latest") == {"pictures": 0}
    post(rig.client, f"{API}/stop")
    [deletable], before = get(rig.client, "/api/disk")["deletable"], get(rig.client, API)
    deleted = post(rig.client, "/api/disk/prune", experiment=deletable["experiment"])
    assert deleted["pictures"] == deletable["pictures"] == 2
    assert len(list(tmp_path.glob("frames/*.jpg"))) == 1
    assert get(rig.client, API) == before
    assert "deleted" in refused(rig.client, f"{API}/audit", seeds=5)
