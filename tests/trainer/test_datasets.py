import shutil
from pathlib import Path

import numpy as np
import pytest

from sproutwatch.errors import SproutwatchError
from sproutwatch.vision.detections import Detections
from sproutwatch_trainer.datasets.loading import inspect_folders, load_samples
from sproutwatch_trainer.datasets.names import dish_and_frame, is_germinated
from sproutwatch_trainer.datasets.pseudo_labels import complete_labels
from sproutwatch_trainer.datasets.splitting import Source, split_by_dish
from tests.trainer import labelling
from tests.trainer.labelling import GREY, put, write_voc

BOXES = [("germinated", (10, 20, 70.5, 60)), ("ungerminated", (100, 0, 160, 45.25))]
PUBLIC = Path(__file__).parents[3] / "shared/data/germination"


@pytest.mark.parametrize("layout", ["voc", "coco", "darknet", "ultralytics"])
def test_every_format_gives_the_same_boxes(tmp_path, layout):
    getattr(labelling, f"write_{layout}")(tmp_path, [("a_1", GREY, BOXES), ("b_7", GREY, [])])
    full, empty = load_samples([tmp_path])
    np.testing.assert_allclose(full.labels.xyxy, [xyxy for _, xyxy in BOXES], atol=1e-3)
    assert full.labels.germinated.tolist() == [True, False]
    assert (full.dish, full.has_bodies, len(empty.labels), empty.frame) == ("a", False, 0, 7)


@pytest.mark.skipif(not PUBLIC.exists(), reason="the public sample is not in ../shared/data")
def test_the_public_set_loads_as_it_unpacks():
    samples = load_samples([PUBLIC])
    assert {sample.dish for sample in samples} == {"zm1_11", "pg1_6"}
    last = {sample.dish: sample for sample in samples}
    assert [last[dish].labels.germinated.sum() for dish in ("zm1_11", "pg1_6")] == [5, 7]


def test_pictures_of_one_name_keep_their_own_labels(tmp_path):
    write_voc(tmp_path / "one", [("img_1", GREY, BOXES)])
    write_voc(tmp_path / "two", [("img_1", GREY, [])])
    samples = load_samples([tmp_path])
    assert [(s.image.parts[-3], len(s.labels)) for s in samples] == [("one", 2), ("two", 0)]
    assert samples[0].dish != samples[1].dish


def test_the_check_names_every_fault(tmp_path):
    boxes = {
        "good": BOXES,
        "flat": [("zm_im", (5, 5, 5, 40))],
        "far": [("zm_el", (300, 5, 340, 40))],
        "twice": [BOXES[0], BOXES[0]],
        "class": [("mould", (5, 5, 40, 40))],
        "words": [("zm_im", ("left", 5, 40, 40))],
    } | dict.fromkeys(["cut", "lost", "resized", "xml"], BOXES)
    write_voc(tmp_path, [(name, GREY, rows) for name, rows in boxes.items()], "img", "true_ann")
    put(tmp_path / "img/cut.jpg", (tmp_path / "img/good.jpg").read_bytes()[:-200])
    put(tmp_path / "img/resized.jpg", labelling.encode_jpeg(GREY[:60]))
    put(tmp_path / "true_ann/xml.xml", "<annotation>")
    (tmp_path / "img/lost.jpg").unlink()
    faults = {Path(f.split(": ")[0]).stem: f for f in inspect_folders([tmp_path]).faults}
    causes = {
        "flat": "box 1 (5, 5, 5, 40) has no area",
        "far": "outside the picture",
        "twice": "box 2 (10, 20, 70.5, 60) repeats another",
        "class": "unknown class 'mould'",
        "words": "xmin",
        "cut": "damaged",
        "lost": "no picture named lost",
        "resized": "160×120, and the picture is 160×60",
        "xml": "line 1",
    }
    assert faults.keys() == causes.keys()
    assert [name for name, cause in causes.items() if cause not in faults[name]] == []
    with pytest.raises(SproutwatchError, match="bad pictures: 9"):
        load_samples([tmp_path])
    assert [s.image.stem for s in load_samples([tmp_path], skip_bad=True)] == ["good"]


@pytest.mark.parametrize("content", ['{"annotations": [', '{"annotations": []}', "[]"])
def test_a_broken_coco_file_is_named(tmp_path, content):
    put(tmp_path / "instances.json", content)
    with pytest.raises(SproutwatchError, match=r"instances\.json cannot be read"):
        load_samples([tmp_path])


def test_class_names():
    names = ["zm_el", "Germinated", "sc_im", "non-germinated", "ungerminated", "not germinated"]
    assert [is_germinated(name) for name in names] == [True, True, False, False, False, False]


@pytest.mark.parametrize(
    ("name", "dish", "frame"),
    [
        ("zm1_11_img006.jpg", "zm1_11", 6),
        ("A1_2026-05-04_08-30-00.jpg", "A1", None),
        ("A1-20260504T083000Z.png", "A1", None),
        ("tray/frame_000012.PNG", "tray", 12),
        ("scene-3-000012.jpg", "scene-3-000012", None),
    ],
)
def test_the_name_gives_the_dish(name, dish, frame):
    assert dish_and_frame(Path(name)) == (dish, frame)


def test_a_pattern_overrides_the_name():
    assert dish_and_frame(Path("day3-dish12.jpg"), r"dish\d+")[0] == "dish12"


def test_no_dish_is_in_two_parts_and_scenes_are_only_trained_on(tmp_path, scenes_folder):
    names = [f"zm_{dish}_img{frame}" for dish in range(20) for frame in (1, 2)]
    write_voc(tmp_path / "real", [(name, GREY, BOXES) for name in names])
    parts = split_by_dish(Source(folders=[tmp_path / "real", scenes_folder]))
    train, validation, test = (
        {sample.dish for sample in part if not sample.synthetic}
        for part in (parts.train, parts.validation, parts.test)
    )
    assert (len(train), len(validation), len(test), len(train | validation | test)) == (
        16,
        2,
        2,
        20,
    )
    assert sum(sample.synthetic for sample in parts.train) == 20
    shutil.move(tmp_path / "real", tmp_path / "moved")
    assert split_by_dish(Source(folders=[tmp_path / "moved"])).split.test == parts.split.test
    assert split_by_dish(Source(folders=[tmp_path / "moved"]), 1).split.test != parts.split.test


def test_a_germinated_box_takes_its_own_body_and_not_a_neighbour():
    neighbour, body, whole, unseen = (
        [60, 5, 90, 35],
        [0, 0, 30, 30],
        [0, 0, 100, 40],
        [0, 99, 50, 150],
    )
    labels = Detections.from_labels(
        [whole, neighbour, unseen], [1, 0, 1], [whole, neighbour, unseen]
    )
    found = Detections.from_labels([neighbour, body], [0, 0], [[61, 6, 90, 35], body])
    assert complete_labels(labels, found).body_xyxy.tolist() == [body, neighbour, unseen]
