"""`sproutwatch count`, on drawn photos in which every seed's place and class are known."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image

from sproutwatch.analysis.analyze import AnalysisOptions, store_recording
from sproutwatch.reports.summary import write_outputs
from sproutwatch.results.builder import load_results
from sproutwatch.store.database import Store
from sproutwatch.store.detections import read_detections
from sproutwatch.store.experiments import find_experiment
from sproutwatch.store.frames import list_frames
from sproutwatch.util.images import encode_jpeg, read_rgb
from sproutwatch.vision.frame import FrameDetections
from sproutwatch.vision.model import Model
from sproutwatch.vision.photo import detect_photo
from sproutwatch.web.app import make_app
from sproutwatch.web.site import Site
from support.command import read_csv, refusal, sproutwatch, succeed
from support.sown_photos import sow
from tests.edge.web.calling import API, get, judge, post

LENGTH_PX = 34
PATTERN_XY = np.mgrid[-1:2, -1:2].reshape(2, -1).T[1:] * 95.0
DISHES = [(300, 290, 230), (810, 300, 230)]
GERMINATED = {"paper.jpg": 6, "pair.jpg/A1": 2, "pair.jpg/A2": 4, "turned.jpg": 3}


def _radicles(germinated):
    return [0.8] * germinated + [0] * (len(PATTERN_XY) - germinated)


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    folder, middle_xy = tmp_path_factory.mktemp("photos"), np.array([450, 300])
    paper = sow((900, 600), PATTERN_XY + middle_xy, LENGTH_PX, _radicles(6), (70, 120, 180))
    cv2.putText(paper, "Lot 80 o", (20, 70), cv2.FONT_HERSHEY_SIMPLEX, 1.8, (15, 15, 20), 5)
    (folder / "paper.jpg").write_bytes(encode_jpeg(paper))
    places_xy = np.concatenate([PATTERN_XY + dish[:2] for dish in DISHES])
    pair = sow((1120, 600), places_xy, LENGTH_PX, _radicles(2) + _radicles(4), dishes=DISHES)
    (folder / "pair.jpg").write_bytes(encode_jpeg(pair))
    upright, exif = sow((900, 600), PATTERN_XY + middle_xy, LENGTH_PX, _radicles(3)), Image.Exif()
    exif[0x0112] = 6  # as a phone that is held upright saves it
    Image.fromarray(np.rot90(upright)).save(folder / "turned.jpg", exif=exif, quality=92)
    (folder / "bare.jpg").write_bytes(encode_jpeg(sow((600, 400), [], LENGTH_PX, [], (90,) * 3)))
    (folder / "cut.jpg").write_bytes((folder / "paper.jpg").read_bytes()[:5000])
    return folder


@pytest.fixture(scope="module")
def counted(photos, tmp_path_factory):
    out = tmp_path_factory.mktemp("counted")
    design = photos.parent / "design.csv"
    design.write_text(
        "Image;Treatment\npaper;wet\nPAIR/a2;wet\npair.jpg/A1;<b>dry\nturned.JPG;<b>dry\nbare;wet\n"
    )
    return out, sproutwatch("count", photos, "--out", out, "--design", design)


def test_one_dish_several_or_none_are_counted_with_nothing_to_set(counted):
    out, done = counted
    assert done.returncode == 0, done.stderr
    dishes = [row for row in read_csv(out / "dishes.csv") if row["seeds"]]
    assert list(dishes[0])[:6] == ["image", "dish", "seeds", "germinated", "germ_percent", "flags"]
    assert {
        row["dish"]: (
            row["image"],
            row["seeds"],
            int(row["germinated"]),
            float(row["germ_percent"]),
        )
        for row in dishes
    } == {
        dish: (dish.split("/")[0], "8", count, count * 12.5) for dish, count in GERMINATED.items()
    }
    assert {row["flags"] for row in dishes} == {""}


def test_each_seed_is_where_it_lies_in_the_upright_photo(counted):
    seeds = [row for row in read_csv(counted[0] / "seeds.csv") if row["image"] == "turned.jpg"]
    found_xy = np.array([(float(row["x"]), float(row["y"])) for row in seeds])
    away_px = np.linalg.norm((PATTERN_XY + np.array([450, 300]))[:, None] - found_xy, axis=2)
    assert away_px.min(axis=1).max() < 4
    assert [seeds[row]["germinated"] for row in away_px.argmin(axis=1)] == list("11100000")
    assert all(0.5 < float(row["confidence"]) <= 1 for row in seeds)


def test_a_photo_that_cannot_be_counted_says_why_and_gets_no_number(counted):
    out, done = counted
    rows = {row["dish"]: row for row in read_csv(out / "dishes.csv")}
    for name in ("bare.jpg", "cut.jpg"):
        numbers = [rows[name][column] for column in ("seeds", "germinated", "germ_percent")]
        assert (numbers, rows[name]["flags"]) == (["", "", ""], "no_seeds")
    assert "cut.jpg is damaged" in done.stderr
    assert "bare.jpg: no seeds found" in done.stderr


def test_the_folder_exports_and_compares_with_the_same_numbers_and_no_times(counted, tmp_path):
    out, _ = counted
    succeed("export", "--data", out, "--out", tmp_path / "export")
    assert read_csv(tmp_path / "export" / "dishes.csv") == read_csv(out / "dishes.csv")
    succeed("compare", out, "--out", tmp_path / "compared")
    rows = read_csv(tmp_path / "compared" / "treatments.csv")
    means = {(row["treatment"], row["name"]): row["mean"] for row in rows if row["mean"]}
    assert means == {("wet", "germ_percent"): "62.5", ("<b>dry", "germ_percent"): "31.25"}
    report = (out / "report.html").read_text()
    assert "&lt;b&gt;dry" in report
    assert "<b>dry" not in report


def test_overlays_leave_the_seeds_themselves_untouched(photos, counted):
    overlay = read_rgb(counted[0] / "overlays" / "turned-seeds.jpg")
    photo = read_rgb(photos / "turned.jpg")
    coat_px2 = [
        np.count_nonzero(cv2.inRange(rgb, (90, 30, 20), (190, 110, 90))) for rgb in (photo, overlay)
    ]
    [stored] = read_detections(Store(counted[0]), 1, 5)
    boxes = stored.detections.dishes[0].seeds.body_xyxy
    zoom = 70 / np.median((boxes[:, 2:] - boxes[:, :2]).max(axis=1))
    assert coat_px2[1] / zoom**2 == pytest.approx(coat_px2[0], rel=0.1)


def test_a_verdict_outlives_counting_again_and_reanalysis(photos, tmp_path):
    succeed("count", photos / "turned.jpg", "--out", tmp_path)
    seed = next(row for row in read_csv(tmp_path / "seeds.csv") if row["germinated"] == "1")
    client = make_app(Site(Store(tmp_path))).test_client()
    assert len(get(client, f"{API}/seeds")["seeds"]) == 8
    place = {"dish": "turned.jpg", "x": float(seed["x"]), "y": float(seed["y"])}
    post(client, f"{API}/corrections", kind="not_a_seed", **place)
    succeed("count", photos / "turned.jpg", "--out", tmp_path)
    [dish] = read_csv(tmp_path / "dishes.csv")
    assert (dish["seeds"], dish["germinated"], dish["flags"]) == ("7", "2", "corrected")
    succeed("reanalyse", "--data", tmp_path)
    first, again = (next(read_detections(Store(tmp_path), run, 1)) for run in (1, 2))
    assert again.detections.dishes[0].places.tolist() == first.detections.dishes[0].places.tolist()
    assert "holds corrections" in refusal("count", photos / "paper.jpg", "--out", tmp_path)


def test_a_sheet_of_paper_is_not_split_into_a_square_dish_and_the_rest():
    places_xy = np.mgrid[:7, :3].reshape(2, -1).T * 120.0 + (130, 170)
    rgb = sow((1000, 600), places_xy, LENGTH_PX, [0] * 21, (220, 220, 215))
    rgb = cv2.copyMakeBorder(rgb, 40, 40, 40, 40, cv2.BORDER_CONSTANT, value=(20, 20, 20))
    assert [len(dish.seeds) for dish in detect_photo(rgb, Model(threads=1)).dishes] == [21]


def test_a_missing_file_is_refused_before_anything_is_written(tmp_path):
    assert "there is no file" in refusal("count", tmp_path / "no.jpg", "--out", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_photo_beyond_the_model_gets_no_result_until_a_person_has_reviewed_it(counted, tmp_path):
    [stored] = read_detections(Store(counted[0]), 1, 5)
    [dish] = stored.detections.dishes
    unsure = replace(dish.seeds, germinated_p=np.full(8, 0.6), radicle_px=np.full(8, np.nan))
    stored = stored._replace(frame=1, detections=FrameDetections([replace(dish, seeds=unsure)]))
    store, frame = Store(tmp_path, create=True), replace(list_frames(Store(counted[0]))[4], id=1)
    store_recording(store, [frame], [stored], False, AnalysisOptions())
    client = make_app(Site(store)).test_client()

    def row():
        write_outputs(store, load_results(store, find_experiment(store)), tmp_path)
        [written] = read_csv(tmp_path / "dishes.csv")
        return [written[name] for name in ("seeds", "germinated", "germ_percent", "flags")]

    assert row() == ["8", "", "", "beyond_model"]
    assert get(client, API)["dishes"][0]["germinated"] is None
    for seed in range(1, 5):
        judge(client, seed, "never", "turned.jpg")
    assert row() == ["8", "4", "50", "doubtful;corrected"]
