"""The network that a run starts from."""

from dataclasses import replace
from pathlib import Path

from torch import Tensor
from torchvision.models.detection import FasterRCNN_ResNet50_FPN_Weights

from sproutwatch.errors import SproutwatchError
from sproutwatch_trainer.networks.backbones import PyramidBackbone
from sproutwatch_trainer.networks.checkpoints import (
    SHIPPED_MEASURING_WEIGHTS,
    SHIPPED_WEIGHTS,
    load_checkpoint,
)
from sproutwatch_trainer.networks.rcnn import Architecture, SeedRCNN
from sproutwatch_trainer.training.recipe import (
    EDGE_BACKBONE,
    EDGE_BACKBONES,
    FRESH_STARTS,
    SLIM_BACKBONE,
    Recipe,
)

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


def starting_network(recipe: Recipe, mask_classes: tuple[str, ...] = ()) -> SeedRCNN:
    return (_trained_network if recipe.fine_tunes else _new_network)(recipe, mask_classes)


def _new_network(recipe: Recipe, mask_classes: tuple[str, ...]) -> SeedRCNN:
    backbone = recipe.backbone or (EDGE_BACKBONE if mask_classes else SLIM_BACKBONE)
    second_look = backbone in EDGE_BACKBONES and recipe.look_steps != 0 and not mask_classes
    try:
        architecture = Architecture(backbone, second_look, recipe.dropout, mask_classes)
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


def _trained_network(recipe: Recipe, mask_classes: tuple[str, ...]) -> SeedRCNN:
    shipped = SHIPPED_MEASURING_WEIGHTS if mask_classes else SHIPPED_WEIGHTS
    path = shipped if recipe.start == "shipped" else Path(recipe.start)
    if not path.is_file():
        choices = ", ".join([*FRESH_STARTS, "shipped"])
        raise SproutwatchError(f"--from takes {choices} or a checkpoint; there is no file {path}")
    network, _ = load_checkpoint(path, recipe.dropout)
    if recipe.backbone not in (None, network.architecture.backbone):
        raise SproutwatchError(
            f"{recipe.start} is built on {network.architecture.backbone}, not {recipe.backbone}"
        )
    if network.architecture.mask_classes == mask_classes:
        return network
    if not mask_classes:
        raise SproutwatchError(f"{recipe.start} is a measuring model, and these labels are boxes")
    return _with_classes(network, mask_classes)


def _with_classes(trained: SeedRCNN, mask_classes: tuple[str, ...]) -> SeedRCNN:
    """A Mask R-CNN with every weight of `trained` that it has a place for."""
    architecture = replace(trained.architecture, second_look=False, mask_classes=mask_classes)
    network = SeedRCNN(architecture, pretrained=False)
    shapes = {name: value.shape for name, value in network.state_dict().items()}
    fitting = {k: v for k, v in trained.state_dict().items() if shapes.get(k) == v.shape}
    network.load_state_dict(fitting, strict=False)
    # The first row of the class layer says whether there is a seed, whatever the classes are.
    for name, value in trained.state_dict().items():
        if name.startswith("masks.classify."):
            network.state_dict()[name][0] = value[0]
    return network
