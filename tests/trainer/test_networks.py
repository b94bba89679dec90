from urllib.error import URLError

import numpy as np
import pytest
import torch
from torch.nn import functional
from torchvision.models.detection import FasterRCNN_ResNet50_FPN_Weights, fasterrcnn_resnet50_fpn

from sproutwatch.util.images import read_rgb
from sproutwatch.vision.model import Model
from sproutwatch_trainer.datasets.splitting import Source, split_by_dish
from sproutwatch_trainer.export.models import EvalSet, export_fp32
from sproutwatch_trainer.networks import rcnn
from sproutwatch_trainer.networks.backbones import build_backbone
from sproutwatch_trainer.networks.pretrained import adopt_coco_weights
from sproutwatch_trainer.networks.rcnn import Architecture, SeedRCNN
from sproutwatch_trainer.training.distributed import ProcessGroup
from sproutwatch_trainer.training.loop import fit
from sproutwatch_trainer.training.recipe import BACKBONES, Recipe


@pytest.mark.parametrize("backbone", BACKBONES)
def test_each_backbone_trains_exports_and_runs_on_the_edge(
    tmp_path, scenes_folder, scenes, backbone, monkeypatch
):
    # After one step from random weights, slowly averaged statistics would leave wild features.
    batch_norm = functional.batch_norm
    monkeypatch.setattr(functional, "batch_norm", lambda *a: batch_norm(*a[:6], 1.0, *a[7:]))
    monkeypatch.setattr(rcnn, "MAX_SEEDS", 25)  # thousands of proposals would double the time
    parts = split_by_dish(Source(folders=[scenes_folder]), hold_out=False)
    steps = {"head_steps": 0, "detector_steps": 1, "look_steps": int(backbone == "slim")}
    # So small a step leaves it undecided, and it gives many boxes for the export to agree on.
    recipe = Recipe(backbone, "random", learning_rate=1e-6, batch_size=2, window_px=128, **steps)
    fit(parts, recipe, tmp_path, ProcessGroup(torch.device("cpu")))
    moments = torch.load(tmp_path / "last.pt", mmap=True)["stepper"]["optimiser"]["state"].values()
    first, *_, last = moments
    assert first["exp_avg"].any() and last["exp_avg"].any()
    eval_set = EvalSet("scenes", scenes[1:2], [])
    export_fp32(tmp_path / "best.pt", tmp_path / "model.onnx", "tiny", eval_set, check_px=64)
    model = Model(tmp_path / "model.onnx")
    found = model.detect(read_rgb(scenes[1].image)[:120])
    assert model.card.recipe["backbone"] == backbone
    assert len(found) and np.isfinite(found.xyxy).all()
    assert np.isnan(found.radicle_xy).all() == (backbone != "slim")
    for path in tmp_path.iterdir():  # a gigabyte for the largest, and pytest keeps its folders
        path.unlink()


def test_the_cells_of_inception_lie_over_their_own_pixels():
    backbone = build_backbone("inception", pretrained=False).eval()
    pixels = torch.randn(1, 3, 256, 256, generator=torch.Generator().manual_seed(0))
    finest, *_ = maps = backbone._aligned_maps(pixels.requires_grad_())
    assert [cells.shape[-1] for cells in maps] == [32, 16, 8]
    finest[0, :, 16, 16].sum().backward()
    reached = pixels.grad.abs().sum((0, 1, 2)).nonzero()
    assert abs((reached.min() + reached.max()) / 2 - 16 * 8) <= 2


@pytest.mark.parametrize("as_published", [False, True])
def test_coco_weights_land_in_the_matching_layers(as_published, coco_network, resnet_network):
    weights = coco_network.state_dict()
    if as_published:
        renames = {"conv.0.0.": "conv."} | {f"_blocks.{n}.0.": f"_blocks.{n}." for n in range(4)}
        for new, old in renames.items():
            weights = {name.replace(new, old): value for name, value in weights.items()}
    pairs = {
        "backbone.body.layer4.2.conv3.weight": "backbone.body.layer4.2.conv3.weight",
        "backbone.fpn.layer_blocks.0.0.weight": "backbone.fpn.layer_blocks.1.0.weight",
        "rpn.head.conv.0.0.weight": "rpn.head.conv.0.0.weight",
        "head.mlp.fc6.weight": "roi_heads.box_head.fc6.weight",
    }
    for ours in pairs:
        resnet_network.get_parameter(ours).data.zero_()
    adopt_coco_weights(resnet_network, weights)
    for ours, theirs in pairs.items():
        assert torch.equal(resnet_network.get_parameter(ours), coco_network.get_parameter(theirs))


@pytest.fixture(scope="module")
def coco_network():
    return fasterrcnn_resnet50_fpn(weights=None, weights_backbone=None)


@pytest.fixture(scope="module")
def resnet_network():
    return SeedRCNN(Architecture("resnet50", second_look=False), pretrained=False)


def test_weights_that_do_not_download_get_one_line(train, scenes_folder, tmp_path, monkeypatch):
    def offline(*_):
        raise URLError("no route")

    monkeypatch.setattr(FasterRCNN_ResNet50_FPN_Weights, "get_state_dict", offline)
    line = train(
        "fit", scenes_folder, "--out", tmp_path, "--backbone", "resnet50", "--from", "coco"
    )
    assert line.startswith("error: the coco weights for resnet50 could not be downloaded")
