import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image
from pycocotools import mask as coco_masks

from sproutwatch.vision.instances import Instance
from sproutwatch_trainer.datasets.loading import inspect_folders, load_samples
from sproutwatch_trainer.evaluation.masks import Outcome, mask_figures
from sproutwatch_trainer.networks.mask_heads import rasterise
from sproutwatch_trainer.networks.rcnn import Architecture, SeedRCNN
from sproutwatch_trainer.training.batches import Batches
from sproutwatch_trainer.training.recipe import Recipe
from tests.seed_photos import ellipse, photo_of, rows_of

SEEDS, SIZE_WH = rows_of(4, 3, 90, aspect=2)


def _labelme(folder, shapes):
    Image.fromarray(photo_of(SEEDS, SIZE_WH)).save(folder / "lot.png")
    saved = {"shapes": shapes, "imageWidth": SIZE_WH[0], "imageHeight": SIZE_WH[1]}
    (folder / "lot.json").write_text(json.dumps(saved))
    return folder


def _polygon(seed, **more):
    return {"label": "soy", "shape_type": "polygon", "points": seed.outline_xy.tolist()} | more


@pytest.fixture
def labelled(tmp_path):
    return _labelme(tmp_path, [_polygon(seed) for seed in SEEDS])


def test_labelme_groups_and_circles_are_read(tmp_path):
    circle = {"label": "pea", "shape_type": "circle", "points": [[60, 60], [60, 80]]}
    shapes = [_polygon(SEEDS[0], group_id=1), circle, _polygon(SEEDS[1], group_id=1)]
    [sample] = load_samples([_labelme(tmp_path, shapes)])
    assert [(one.name, len(one.rings_xy)) for one in sample.instances] == [("soy", 2), ("pea", 1)]
    assert sample.instances[1].area_px2 == pytest.approx(np.pi * 400, rel=0.01)


def test_a_shape_that_is_no_outline_is_named(tmp_path):
    [fault] = inspect_folders([_labelme(tmp_path, [_polygon(SEEDS[0], shape_type="line")])]).faults
    assert "shape 1 is a line" in fault


def test_coco_polygons_and_run_lengths_give_the_same_seed(tmp_path):
    Image.fromarray(photo_of(SEEDS, SIZE_WH)).save(tmp_path / "lot.png")
    polygons = [[seed.outline_xy.ravel().tolist()] for seed in SEEDS[:2]]
    [code] = coco_masks.frPyObjects(polygons[1], *SIZE_WH[::-1])
    rows = [
        {"id": at, "image_id": 1, "category_id": 1, "segmentation": one}
        for at, one in enumerate([polygons[0], code | {"counts": code["counts"].decode()}])
    ]
    images, kinds = [{"id": 1, "file_name": "lot.png"}], [{"id": 1, "name": "seed"}]
    dataset = {"images": images, "categories": kinds, "annotations": rows}
    (tmp_path / "instances.json").write_text(json.dumps(dataset))
    [sample] = load_samples([tmp_path])
    for read, seed in zip(sample.instances, SEEDS, strict=False):
        assert read.area_px2 == pytest.approx(seed.area_px2, rel=0.01)
        assert read.xyxy == pytest.approx(seed.xyxy, abs=0.7)


def test_training_masks_lie_on_the_seeds_after_every_augmentation(labelled):
    batches = Batches(load_samples([labelled]), Recipe(batch_size=16), 128, mask_classes=("soy",))
    for rgb, target in zip(*batches[0, 0], strict=True):
        window = torch.tensor([[0.0, 0, 128, 128]]).expand(len(target.kinds), 4)
        cover = rasterise(target.outlines_xy, window, 128)[:, 0].sum(0)
        red = rgb[..., 0].float()
        seeds = red > red.min() + 0.33 * (red.max() - red.min())
        assert seeds[cover > 0.99].float().mean() > 0.99
        assert seeds[cover == 0].float().mean() < 0.02


def test_scores_count_misses_merges_and_size_errors():
    seeds, size_wh = rows_of(12, 10, 30)
    assert mask_figures([Outcome(seeds, seeds, size_wh)])["ap"] == pytest.approx(1)
    merged = Instance([ring for one in seeds[:3] for ring in one.rings_xy], score=0.6)
    swollen = [one.moved(1.1, -0.1 * one.outline_xy.mean(0)) for one in seeds[3:]]
    figures = mask_figures([Outcome([*swollen, merged], seeds, size_wh)])
    assert (figures["missed"], figures["invented"], figures["merges"]) == (3, 1, 1)
    assert figures["recall50"] == 117 / 120
    assert figures["ap75"] == pytest.approx(0.97, abs=0.006)
    assert figures["ap"] == pytest.approx(0.68, abs=0.04)
    assert figures["length_error"] == pytest.approx(0.1)
    misnamed = [replace(one, name="pea") for one in seeds]
    assert mask_figures([Outcome(misnamed, seeds, size_wh)])["ap50"] == 0


def test_a_resnet_pyramid_learns_masks_through_its_backbone(labelled):
    torch.manual_seed(0)
    network = SeedRCNN(Architecture("resnet50", False, mask_classes=("soy",)), pretrained=False)
    batches = Batches(load_samples([labelled]), Recipe(batch_size=1), 64, mask_classes=("soy",))
    network.detector_losses(*batches[0, 0])["mask"].backward()
    assert network.backbone.body.conv1.weight.grad.abs().sum() > 0


def test_a_pool_of_two_classes_trains_and_exports_a_model_of_both(train, tmp_path):
    for name, width_px in (("pea", 60), ("rice", 20)):
        (tmp_path / "pool" / name).mkdir(parents=True)
        photo = photo_of([ellipse(50, 50, 60, width_px)], (100, 100))
        Image.fromarray(photo).save(tmp_path / "pool" / name / "one.png")
    scenes, run, model = tmp_path / "scenes", tmp_path / "run", tmp_path / "model.onnx"
    train("synth", scenes, "--pool", tmp_path / "pool", "--count", 3, "--size", 128)
    steps = ("--head-steps", 1, "--detector-steps", 1, "--batch-size", 2, "--window", 128)
    assert "best.pt" in train("fit", scenes, "--out", run, "--from", "shipped", *steps)
    assert "mAP50" in train("export", run, "--out", model)
    printed = train("evaluate", scenes, "--model", model, "--json", "--out", tmp_path / "r.html")
    assert json.loads(printed)["recall50"] > 0.7
    assert b'"classes":["pea","rice"]' in model.read_bytes()


def test_the_shipped_model_is_scored_on_labelme_masks(train, labelled):
    report = labelled / "report.html"
    assert "mask AP50 1.000, AP75 1.000" in train("evaluate", labelled, "--out", report)
    assert "It found 12 seeds where 12 are labelled" in report.read_text()


def test_boxes_and_masks_are_not_mixed(train, labelled, scenes_folder):
    assert "give one kind" in train("evaluate", labelled, scenes_folder)
