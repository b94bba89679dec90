import io
import json
import re
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
import typer
from PIL import Image

from sproutwatch.cli import app
from sproutwatch.config import setting_keys
from sproutwatch.scenes.sprites import draw_sprite
from sproutwatch.scenes.timelapse import Dish, Rig
from sproutwatch.store.database import Store
from sproutwatch.util.images import encode_jpeg, read_rgb
from sproutwatch.vision.deduplicate import deduplicate
from sproutwatch.vision.model import SHIPPED_MODEL, Model
from support.command import read_csv, refusal, sproutwatch, succeed
from support.rig import picture

DOCS = Path(__file__).parents[2] / "docs"


@pytest.fixture
def frames(tmp_path):
    (tmp_path / "frames").mkdir()
    for number, hour in enumerate((0, 15, 30, 45, 60)):
        (tmp_path / "frames" / f"img{number}.jpg").write_bytes(picture(hour))
    return tmp_path / "frames"


def test_detect_gives_one_box_a_seed_or_both_classes_raw(frames):
    first, last = json.loads(succeed("detect", frames / "img0.jpg", frames / "img4.jpg", "--json"))
    assert first["image"] == str(frames / "img0.jpg")
    assert [found["label"] for found in first["detections"]] == ["ungerminated"] * 10
    assert len(last["detections"]) == 10
    assert "germinated" in {found["label"] for found in last["detections"]}
    [raw] = json.loads(succeed("detect", frames / "img0.jpg", "--json", "--raw"))
    [cut] = json.loads(
        succeed("detect", frames / "img0.jpg", "--json", "--raw", "--min-score", "0.5")
    )
    assert len(raw["detections"]) >= 20
    assert cut["detections"] == [found for found in raw["detections"] if found["score"] >= 0.5]


def test_detect_draws_radicles_where_they_are(tmp_path):
    dish = Dish(np.random.default_rng(4))
    (tmp_path / "dish.jpg").write_bytes(encode_jpeg(dish.picture(40)))
    succeed("detect", *[tmp_path / "dish.jpg"] * 2, "--overlays", tmp_path / "drawn")
    assert sorted(path.name for path in tmp_path.glob("drawn/*")) == ["1-dish.jpg", "2-dish.jpg"]
    found = deduplicate(Model().detect(dish.picture(40)), 0.5)
    grown = [sown for sown in dish.seeds if 10 < sown.radicle_px(40) < 50]
    traced = 0
    for sown in grown:
        row = np.linalg.norm(found.centres_xy - sown.seed.centre_xy, axis=1).argmin()
        true = draw_sprite(sown.seed, sown.radicle_px(40), dish.wetness, 1.08)
        if np.isfinite(found.radicle_px[row]):
            traced += 1
            assert np.linalg.norm(found.radicle_xy[row, -1] - true.radicle_xy[-1]) < 6
            assert abs(found.radicle_px[row] - 1.08 * true.radicle_px) < 7
    assert traced >= max(3, 0.7 * len(grown))
    drawn = read_rgb(tmp_path / "drawn/1-dish.jpg").astype(int)
    x, y = found.radicle_xy[np.nanargmax(found.radicle_px * found.germinated), 6].astype(int)
    assert np.abs(drawn - dish.picture(40))[y - 1 : y + 2, x - 1 : x + 2].max() > 50


def test_detect_takes_any_size_and_a_phone_photo_that_is_stored_turned(tmp_path):
    upright = Image.open(io.BytesIO(picture(60))).crop((100, 150, 551, 483))
    exif = Image.Exif()
    exif[0x0112] = 6
    upright.save(tmp_path / "upright.png")
    upright.rotate(90, expand=True).save(tmp_path / "turned.png", exif=exif)
    Image.new("L", (5, 3)).save(tmp_path / "tiny.png")
    found = json.loads(succeed("detect", *sorted(tmp_path.iterdir()), "--json"))
    assert found[0]["detections"] == []
    assert found[1]["detections"] == found[2]["detections"] != []


def test_one_bad_frame_does_not_end_an_analysis(frames, tmp_path):
    (frames / "img2.jpg").write_bytes(picture(30)[:5000])
    done = sproutwatch("analyze", frames, "--out", tmp_path / "out", "--interval", "15h")
    assert done.returncode == 0
    assert "img2.jpg is damaged" in done.stderr
    [dish] = read_csv(tmp_path / "out" / "dishes.csv")
    assert dish["seeds"] == "10"
    assert "30" not in {seed["germinated_h"] for seed in read_csv(tmp_path / "out" / "seeds.csv")}
    assert "img2.jpg is damaged" in refusal("detect", frames / "img1.jpg", frames / "img2.jpg")


def test_bad_input_gets_one_line_that_names_the_cause(frames, tmp_path):
    (tmp_path / "empty").mkdir()
    out = ("--out", tmp_path / "out")
    assert "holds no pictures" in refusal("analyze", tmp_path / "empty", *out)
    assert "is not a folder" in refusal("analyze", tmp_path / "missing", *out)
    assert "not a duration" in refusal("analyze", frames, *out, "--interval", "30")
    assert "not an ONNX model" in refusal("analyze", frames, *out, "--model", frames / "img0.jpg")
    assert "No such file" in refusal(
        "detect", frames / "img0.jpg", "--model", tmp_path / "none.onnx"
    )
    Image.new("1", (9000, 9000)).save(tmp_path / "huge.png")
    assert "the limit is 70" in refusal("detect", tmp_path / "huge.png")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            '[capture]\nintervall = "30m"',
            "unknown setting capture.intervall (did you mean capture.interval?)",
        ),
        ("[capture]\ninterval = 30", "capture.interval: '30' is not a duration"),
        ('rig = "bench/#"', "rig may hold only letters"),
        ('[camera]\nbackend = "folder"', "needs path"),
        ("[mqtt]\npassword = 12345", "mqtt.password"),
        ("rig = bench", "not valid TOML"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, text, cause):
    (tmp_path / "config.toml").write_text(text)
    line = refusal("run", "--config", tmp_path / "config.toml")
    assert cause in line
    assert "12345" not in line.replace(str(tmp_path), "")


def test_a_model_or_a_database_from_the_future_is_refused(frames, tmp_path):
    newer = SHIPPED_MODEL.read_bytes().replace(b'"format_version":1', b'"format_version":9')
    (tmp_path / "newer.onnx").write_bytes(newer)
    assert "model format 9" in refusal(
        "detect", frames / "img0.jpg", "--model", tmp_path / "newer.onnx"
    )
    store = Store(tmp_path / "data", create=True)
    store.execute(
        "INSERT INTO _sqlite_migrations (migration_set, name) VALUES ('sproutwatch', 'next')"
    )
    assert "newer Sproutwatch" in refusal("status", "--data", store.folder)


def test_the_demo_runs_the_daemon_over_its_own_broker(tmp_path):
    pytest.importorskip("amqtt")
    shown = succeed("demo", "--out", tmp_path, "--hours", "1")
    assert "capture 3" in shown
    assert "seeds found        120 of 120" in shown
    assert "<svg" in (tmp_path / "report.html").read_text()
    assert "rig's own data" in refusal(
        "analyze", tmp_path / "data" / "frames", "--out", tmp_path / "data"
    )
    shutil.rmtree(tmp_path / "data" / "frames")
    (tmp_path / "data" / "sproutwatch.db").unlink()
    assert "not from a demo" in refusal("demo", "--out", tmp_path)


def test_help_imports_nothing_heavy():
    code = "import sys, sproutwatch.cli; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "cv2", "onnxruntime", "pydantic", "scipy", "torch"} & set(modules)


def _command_names(group, prefix=""):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from _command_names(command, f"{name} ")
        else:
            yield prefix + name


def test_every_command_and_setting_is_documented():
    manual = "".join(page.read_text() for page in DOCS.glob("*.md"))
    names = [f"sproutwatch {name}" for name in _command_names(typer.main.get_command(app))]
    names += [f"`{key}`" for key in setting_keys() if "." in key]
    assert [name for name in names if not re.search(re.escape(name), manual)] == []


def test_a_radicle_length_can_be_the_criterion(tmp_path):
    for number in range(13):
        (tmp_path / f"{number}.jpg").write_bytes(picture(4 * number))
    out = tmp_path / "out"
    succeed("analyze", tmp_path, "--out", out, "--interval", "4h")
    by_sight, lengths = read_csv(out / "seeds.csv"), read_csv(out / "radicles.csv")
    assert [row["0h"] for row in lengths] == ["0"] * 10
    assert [row["48h"] for row in lengths] == [seed["radicle_mm"] for seed in by_sight]
    succeed("experiment", "criterion", "--by-length", "--data", out)
    by_length = read_csv(out / "seeds.csv")
    assert [seed["germinated_h"] for seed in by_length] == [s["reached_length_h"] for s in by_sight]
    assert [seed["germinated_h"] for seed in by_length] != [s["germinated_h"] for s in by_sight]
    assert {seed["criterion"] for seed in by_length} == {"radicle of 2 mm"}
    assert "once it has a radicle of 2 mm" in (out / "report.html").read_text()
    assert "0.5 to 8 mm" in refusal("experiment", "criterion", "--radicle-mm", "20", "--data", out)


def test_a_sowing_time_given_as_an_option_holds_for_that_analysis_only(frames, tmp_path):
    analysis = ("analyze", frames, "--out", tmp_path / "out", "--interval", "15h")
    for options, stated in ((("--sown-at", "2h"), ["confirmed", "62"]), ((), ["assumed", "60"])):
        succeed(*analysis, *options)
        [dish] = read_csv(tmp_path / "out" / "dishes.csv")
        assert [dish["time_zero"], dish["until"]] == stated


def test_seeds_are_measured_at_sowing(frames, tmp_path):
    succeed("analyze", frames, "--out", tmp_path / "out", "--interval", "15h")
    measured = sorted(float(seed["length_mm"]) for seed in read_csv(tmp_path / "out" / "seeds.csv"))
    drawn = [sown.seed.body.size_px[0] * 85 / 600 for sown in Rig(1, (1, 1)).stays[0].dish.seeds]
    assert measured == pytest.approx(sorted(drawn), rel=0.1)


def test_dishes_photographed_in_turn_are_not_taken_for_one(tmp_path):
    for number in range(8):
        (tmp_path / f"{number}.jpg").write_bytes(picture(number // 2, seed=1 + number % 2))
    done = sproutwatch("analyze", tmp_path, "--out", tmp_path / "out", "--interval", "12h")
    assert done.returncode == 1
    assert "several dishes in turn" in done.stderr


def test_the_public_api_is_what_the_manual_shows():
    manual = "".join(page.read_text() for page in DOCS.glob("*.md"))
    package = import_module("sproutwatch")
    for module, names in re.findall(r"^from (sproutwatch[\w.]*) import (.*)", manual, re.MULTILINE):
        for name in names.split(", "):
            assert getattr(package, name) is getattr(import_module(module), name)
    assert [name for name in package.__all__ if f"`{name}`" not in manual] == []
