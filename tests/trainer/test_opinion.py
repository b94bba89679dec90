"""Training the second opinion: its examples, its real photos, and its export."""

import numpy as np
import pytest
import torch

from sproutwatch.errors import SproutwatchError
from sproutwatch.util.images import encode_jpeg
from sproutwatch.vision.model import Model
from sproutwatch.vision.opinion import SecondOpinion
from sproutwatch_trainer.datasets.marked_photos import load_marked_photos
from sproutwatch_trainer.opinion.examples import Find, example_of, find_in_scenes
from sproutwatch_trainer.opinion.network import OpinionNetwork, patch_centres_xy, seen_patches
from sproutwatch_trainer.opinion.real_finds import real_finds
from sproutwatch_trainer.opinion.training import CHECKPOINT, load_opinion
from sproutwatch_trainer.synthetic.lab_scenes import random_lab_scene
from sproutwatch_trainer.synthetic.real_seeds import RealParts, borrow_parts
from support.sown_photos import sow

PLACES_XY = [(80, 90), (200, 100), (110, 220), (230, 210)]


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    folder, labels = tmp_path_factory.mktemp("marked"), "image,x,y,label\n"
    for name in ("ours.jpg", "theirs.jpg"):
        (folder / name).write_bytes(encode_jpeg(sow((520, 320), PLACES_XY, 40, [1, 0, 0, 0])))
        classes = ("germinated", "Ungerminated", "ungerminated", "unsure")
        labels += "".join(
            f"{name},{x},{y},{of}\n" for (x, y), of in zip(PLACES_XY, classes, strict=True)
        )
    (folder / "labels.csv").write_text(labels)
    (folder / "pictures.csv").write_text("image,seed_length_px\nours.jpg,40\ntheirs.jpg,40\n")
    return folder


def test_a_lab_is_left_out_and_a_pattern_that_leaves_none_out_is_refused(marked):
    assert [len(load_marked_photos(marked, without)) for without in ([], ["the*"])] == [2, 1]
    with pytest.raises(SproutwatchError, match="matches no picture"):
        load_marked_photos(marked, ["thier*"])


def test_real_finds_are_each_marked_seed_and_things_away_from_them(marked):
    seeds, _, false = real_finds(load_marked_photos(marked, ["the*"]), [], Model(threads=1))
    assert np.abs(np.array([seed.centre_xy for seed in seeds]) - PLACES_XY).max() < 4
    np.testing.assert_equal([seed.germinated for seed in seeds], [1, 0, 0, np.nan])
    assert min(np.linalg.norm(PLACES_XY - one.centre_xy, axis=1).min() for one in false) > 20


def test_scenes_borrow_only_dry_seeds_and_bare_ground(marked):
    parts = borrow_parts([], load_marked_photos(marked, ["the*"]), 128)
    assert [len(lot) for lot in parts.lots] == [2]
    assert parts.grounds
    # The coat is red, and the ground is not.
    assert max((one[..., 0].astype(int) - one[..., 2]).max() for one in parts.grounds) < 30
    scenes = [random_lab_scene((1, index), 128, parts).jpeg for index in range(12)]
    assert scenes == [random_lab_scene((1, index), 128, parts).jpeg for index in range(12)]
    assert scenes != [random_lab_scene((1, index), 128, RealParts()).jpeg for index in range(12)]


def test_the_radicles_patches_turn_and_flip_with_the_close_up():
    rgb = np.zeros((200, 200, 3), np.uint8)
    rgb[97:103, 115:135] = 255
    find = Find(rgb, np.array([100.0, 100]), 50, 1, 1, 1, np.array([[115.0, 100], [135, 100]]))
    for seed in range(8):
        example = example_of(np.random.default_rng(seed), find)
        bright_xy = np.argwhere(example.close_up[..., 1] > 128).mean(axis=0)[::-1] - 56
        patches_xy = patch_centres_xy()[seen_patches()].numpy()
        marked_xy = np.average(patches_xy, axis=0, weights=example.radicle_patches)
        assert np.linalg.norm(marked_xy - bright_xy) < 6


def test_scenes_give_both_classes_and_things_that_are_no_seeds(scenes):
    rng = np.random.default_rng(0)
    finds = [find_in_scenes(rng, scenes) for _ in range(40)]
    assert {(find.is_seed, find.germinated == 1) for find in finds} == {
        (0, False),
        (1, False),
        (1, True),
    }


def test_a_last_stage_trains_and_exports_for_the_edge(train, scenes_folder, marked, tmp_path):
    torch.manual_seed(0)
    start = OpinionNetwork(pretrained=False)
    torch.save({"weights": start.state_dict()}, tmp_path / CHECKPOINT)
    options = ["--from", tmp_path, "--photos", marked, "--without", "the*", "--steps", 1]
    train("fit-opinion", scenes_folder, "--out", tmp_path / "run", *options)
    trained, saved = load_opinion(tmp_path / "run" / CHECKPOINT)
    assert saved["recipe"]["stages"][0]["real_finds"] > 8
    assert not torch.equal(trained.answers.weight, start.answers.weight)
    assert torch.equal(trained.vit.pos_embed, start.vit.pos_embed)
    assert "MB" in train("export-opinion", tmp_path / "run", "--out", tmp_path / "opinion.onnx")
    answer = SecondOpinion(tmp_path / "opinion.onnx").ask([np.zeros((112, 112, 3), np.uint8)])
    assert answer.features.shape == (1, 768)
