import json
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from sproutwatch.errors import SproutwatchError
from sproutwatch.measuring.calipers import compare_with_calipers, read_calipers
from sproutwatch.measuring.photos import MeasuredPhoto, Scale, measure_photo
from sproutwatch.scenes import grounds
from sproutwatch.scenes.paint import flat, to_uint8
from sproutwatch.vision.model import Model
from sproutwatch.vision.morphology import measure_instance
from support.command import read_csv, refusal, sproutwatch, succeed
from tests.seed_photos import GROUND_RGB, ellipse, photo_of, rows_of

LENGTHS_PX = (50, 60, 70, 80)
SEEDS = [ellipse(70 + 110 * at, 60, px, px / 2, 20) for at, px in enumerate(LENGTHS_PX)]
RGB = photo_of(SEEDS, (480, 200))
MANUAL = Path(__file__).parents[2] / "docs" / "measuring.md"


def test_a_turned_phone_photo_is_measured_upright_in_mm_and_against_calipers(tmp_path):
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(np.rot90(RGB)).save(tmp_path / "=phone.jpg", exif=exif, quality=95)
    readings = "".join(f"{at};{px // 10},0\n" for at, px in enumerate(LENGTHS_PX, 1))
    (tmp_path / "read.csv").write_text("Seed;Length (mm)\n" + readings)
    arguments = ("=phone.jpg", "--out", "out", "--dpi", 254, "--calipers", "read.csv")
    assert "=phone.jpg: 4 seeds" in succeed("measure", *arguments, cwd=tmp_path)

    out = tmp_path / "out"
    rows, [photo], [agreement] = (
        read_csv(out / f"{name}.csv") for name in ("seeds", "photos", "agreement")
    )
    assert [float(row["length_mm"]) for row in rows] == pytest.approx([5, 6, 7, 8], rel=0.03)
    assert float(rows[1]["area_mm2"]) == pytest.approx(np.pi * 3 * 1.5, rel=0.05)
    assert rows[0]["image"] == "'=phone.jpg"
    assert float(photo["mean_width_mm"]) == pytest.approx(3.25, rel=0.03)
    assert float(agreement["r2"]) > 0.99
    assert [name for name in [*rows[0], *agreement] if f"`{name}`" not in MANUAL.read_text()] == []

    coco = json.loads((out / "instances.json").read_text())
    assert (coco["images"][0]["width"], coco["images"][0]["height"]) == (480, 200)
    for row, seed in zip(coco["annotations"], SEEDS, strict=True):
        assert row["bbox"][:2] == pytest.approx(seed.xyxy[:2], abs=1.5)
        assert 0.5 < row["score"] <= 1
    assert "Length, mm" in "".join(ElementTree.parse(out / "histograms.svg").getroot().itertext())


def test_bad_pictures_cost_no_others_and_pixels_are_called_pixels(tmp_path):
    for folder, rgb in (("a", RGB), ("b", photo_of([], (200, 200)))):
        (tmp_path / folder).mkdir()
        Image.fromarray(rgb).save(tmp_path / folder / "lot.png")
    (tmp_path / "cut.png").write_bytes((tmp_path / "a/lot.png").read_bytes()[:900])
    done = sproutwatch("measure", "cut.png", "a", "gone.jpg", "b", "--out", "out", cwd=tmp_path)
    assert done.returncode == 1
    assert "cut.png is damaged" in done.stderr
    assert "gone.jpg: No such file" in done.stderr
    rows, photos = (read_csv(tmp_path / "out" / name) for name in ("seeds.csv", "photos.csv"))
    assert [float(row["length_px"]) for row in rows] == pytest.approx(LENGTHS_PX, rel=0.03)
    assert not any("mm" in name for name in rows[0])
    assert [(row["image"], row["seeds"]) for row in photos] == [
        ("a/lot.png", "4"),
        ("b/lot.png", "0"),
    ]
    assert photos[1]["mean_length_px"] == ""
    assert len(list((tmp_path / "out/overlays").iterdir())) == 2


def test_calipers_need_a_scale(tmp_path):
    assert "needs a scale" in refusal("measure", "a.jpg", "--out", tmp_path, "--calipers", "c.csv")


@pytest.mark.parametrize("given", [(0.1, 300), (0,), (float("nan"),), (None, None, -85)])
def test_a_scale_is_one_positive_number(given):
    with pytest.raises(SproutwatchError):
        Scale(*given)


def test_the_dish_gives_the_scale_and_none_is_guessed_without_one():
    model, scale = Model(task="measuring", threads=1), Scale(dish_mm=90)
    seeds = [one.moved(1, (300, 250)) for one in rows_of(4, 3, 50)[0]]
    table = flat((900, 760), np.array([0.7, 0.6, 0.45]))
    lining = photo_of(seeds, (900, 760), ground=GROUND_RGB) / np.float32(255)
    grounds.draw_dish(np.random.default_rng(0), table, lining, np.array([450, 380]), 300)
    photo = measure_photo("dish", to_uint8(table), model, scale)
    assert len(photo.seeds) == 12
    assert photo.mm_per_px == pytest.approx(90 / 600, rel=0.02)
    with pytest.raises(SproutwatchError, match="no dish"):
        measure_photo("large seeds", photo_of(*rows_of(2, 2, 260, aspect=1)), model, scale)


def _agreement(tmp_path, text):
    (tmp_path / "read.csv").write_text(text)
    seeds = [measure_instance(RGB, one) for one in [*SEEDS, ellipse(25, 150, 50, 30)]]
    photos = [MeasuredPhoto("a.jpg", (480, 200), seeds, 0.1, [])]
    return compare_with_calipers(photos, read_calipers(tmp_path / "read.csv", ["a.jpg"]))


def test_agreement_averages_repeats_and_leaves_out_cut_seeds(tmp_path):
    rows = "1,5.4,3,2\n1,5.6,,\n2,6,,\n3,7,,\n4,7.5,,\n5,9,,\n"
    length, width = _agreement(tmp_path, "seed,length_mm,width_mm,height_mm\n" + rows)
    assert (length.seeds, length.left_out) == (4, 1)
    assert (length.mean_error_mm, length.bias_mm) == pytest.approx((0.25, 0), abs=0.002)
    assert length.mean_error_percent == pytest.approx(25 * (0.5 / 5.5 + 0.5 / 7.5), abs=0.03)
    assert length.r2 == pytest.approx(3.5**2 / (5 * 2.5), abs=0.001)
    assert (width.seeds, width.r2) == (1, None)
    assert width.mean_error_mm < 0.005


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("seed,length_mm\n6,5\n", "row 2: a.jpg has 5 seeds"),
        ("seed,length_mm\n0,5\n", "a number from the overlay"),
        ("seed,length_mm\n1,0\n", "above 0"),
        ("image,seed,length_mm\nb.jpg,1,5\n", "not among the photos"),
        ("seed,mass\n1,5\n", "length_mm or width_mm"),
    ],
)
def test_a_bad_reading_is_named(tmp_path, text, cause):
    with pytest.raises(SproutwatchError, match=cause):
        _agreement(tmp_path, text)
