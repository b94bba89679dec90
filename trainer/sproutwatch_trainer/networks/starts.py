"""The network that a run starts from."""

from pathlib import Path

from torch import Tensor
from torchvision.models.detection import FasterRCNN_ResNet50_FPN_Weights

from sproutwatch.errors import SproutwatchError
from sproutwatch_trainer.networks.backbones import PyramidBackbone
from sproutwatch_trainer.networks.checkpoints import SHIPPED_WEIGHTS, load_checkpoint
from sproutwatch_trainer.networks.rcnn import Architecture, SeedRCNN
from sproutwatch_trainer.recipes import EDGE_BACKBONE, FRESH_STARTS, Recipe

# Our module, then torchvision's. Its pyramid begins one level earlier, at stride 4.
_COCO_MODULES = {
    "backbone.body": "backbone.body",
    "rpn.head.conv": "rpn.head.conv",
    "head.mlp": "roi_heads.box_head",
} | {
    f"backbone.fpn.{blocks}.{level}": f"backbone.fpn.{blocks}.{level + 1}"
    for blocks in ("inner_blocks", "layer_blocks")
    for level in range(3)
}


def starting_network(recipe: Recipe) -> SeedRCNN:
    if recipe.fine_tunes:
        return _trained_network(recipe)
    backbone = recipe.backbone or EDGE_BACKBONE
    second_look = backbone == EDGE_BACKBONE and recipe.look_steps != 0
    try:
        architecture = Architecture(backbone, second_look, recipe.dropout)
        network = SeedRCNN(architecture, pretrained=recipe.start == "imagenet")
        if recipe.start == "coco":
            adopt_coco_weights(network, FasterRCNN_ResNet50_FPN_Weights.COCO_V1.get_state_dict())
    except OSError as error:
        cause = str(error).strip().partition("\n")[0]
        raise SproutwatchError(
            f"the {recipe.start} weights for {backbone} could not be downloaded: {cause}"
        ) from None
    if isinstance(network.backbone, PyramidBackbone):
        network.backbone.learns_statistics = recipe.start == "random"
    return network


def adopt_coco_weights(network: SeedRCNN, weights: dict[str, Tensor]) -> None:
    """Take all of torchvision's ResNet-50 Faster R-CNN but the layers that name COCO's classes."""
    for ours, theirs in _COCO_MODULES.items():
        part = {
            name.removeprefix(f"{theirs}."): value
            for name, value in weights.items()
            if name.startswith(f"{theirs}.")
        }
        if "weight" in part:  # the published file predates the wrappers round these convolutions
            wrapper = "0.0." if ours.startswith("rpn") else "0."
            part = {wrapper + name: value for name, value in part.items()}
        network.get_submodule(ours).load_state_dict(part)


def _trained_network(recipe: Recipe) -> SeedRCNN:
    path = SHIPPED_WEIGHTS if recipe.start == "shipped" else Path(recipe.start)
    if not path.is_file():
        choices = ", ".join([*FRESH_STARTS, "shipped"])
        raise SproutwatchError(f"--from takes {choices} or a checkpoint; there is no file {path}")
    network, _ = load_checkpoint(path, recipe.dropout)
    if recipe.backbone not in (None, network.architecture.backbone):
        raise SproutwatchError(
            f"{recipe.start} is built on {network.architecture.backbone}, not {recipe.backbone}"
        )
    return network
