"""The whole detector, from uint8 pictures to losses or to seeds."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.models.detection.image_list import ImageList
from torchvision.models.detection.rpn import (
    RegionProposalNetwork,
    RPNHead,
    concat_box_prediction_layers,
)
from torchvision.ops import clip_boxes_to_image, nms

from sproutwatch.vision.card import MASKS_OUTPUT, MAX_SEEDS, OUTPUTS, RADICLE_OUTPUT
from sproutwatch_trainer.networks.backbones import Backbone, EdgeBackbone, build_backbone
from sproutwatch_trainer.networks.box_head import BoxHead, Target
from sproutwatch_trainer.networks.mask_heads import FeatureMaskHead, MaskHead, PixelMaskHead
from sproutwatch_trainer.networks.radicle_gauge import RadicleGauge
from sproutwatch_trainer.networks.second_look import OUTWARD, SecondLook

LEAST_SCORE = 0.05
_BODY_NMS_IOU = 0.55
# Long grains side by side share most of their boxes; their masks tell them from repeats later.
_MASKED_NMS_IOU = 0.7


@dataclass(frozen=True)
class Architecture:
    """With `mask_classes` it is a Mask R-CNN, which outlines seeds of those classes."""

    backbone: str = "edge"
    second_look: bool = True
    dropout: float = 0.0
    mask_classes: tuple[str, ...] = ()
    radicle_gauge: bool = False


class SeedRCNN(nn.Module):
    mean: Tensor
    std: Tensor

    def __init__(self, architecture: Architecture, pretrained: bool) -> None:
        super().__init__()
        self.architecture = architecture
        self.backbone = backbone = build_backbone(architecture.backbone, pretrained)
        self.rpn = _proposal_network(backbone)
        levels = len(backbone.anchor_sizes_px)
        self.head = BoxHead(
            levels, backbone.out_channels, backbone.head_width, architecture.dropout
        )
        self.look = (
            SecondLook(pretrained, architecture.dropout) if architecture.second_look else None
        )
        self.masks = _mask_head(backbone, len(architecture.mask_classes))
        if self.masks:
            self.rpn.nms_thresh = _MASKED_NMS_IOU
        self.gauge = RadicleGauge() if architecture.radicle_gauge else None
        mean, std = 255 * torch.tensor(backbone.mean_and_std).view(2, 3, 1, 1)
        self.register_buffer("mean", mean.clone(), persistent=False)
        self.register_buffer("std", std.clone(), persistent=False)

    @property
    def outputs(self) -> list[str]:
        if self.masks:
            return [*OUTPUTS, MASKS_OUTPUT]
        return [*OUTPUTS, RADICLE_OUTPUT] if self.gauge else list(OUTPUTS)

    def normalise(self, rgb: Tensor) -> Tensor:
        return (rgb.permute(0, 3, 1, 2).float() - self.mean) / self.std

    def detector_losses(self, rgb: Tensor, targets: list[Target]) -> dict[str, Tensor]:
        images, maps = self._features(self.normalise(rgb))
        bodies = [{"boxes": target.body_xyxy} for target in targets]
        # Box arithmetic needs more digits than half precision has.
        with torch.autocast(rgb.device.type, enabled=False):
            proposals, losses = self.rpn(images, maps, bodies)
        box_losses, found = self.head.losses(maps, proposals, images.image_sizes, targets)
        mask_losses = self.masks.losses(images.tensors, maps, found, targets) if self.masks else {}
        return losses | box_losses | mask_losses

    def look_losses(self, rgb: Tensor, targets: list[Target]) -> dict[str, Tensor]:
        return self.look.losses(self.normalise(rgb), targets) if self.look else {}

    def gauge_losses(self, rgb: Tensor, targets: list[Target]) -> dict[str, Tensor]:
        return self.gauge.losses(self.normalise(rgb), targets) if self.gauge else {}

    def forward(self, rgb: Tensor) -> tuple[Tensor, ...]:
        """The `outputs` for a batch of one picture."""
        pixels = self.normalise(rgb)
        images, maps = self._features(pixels)
        rois = self._propose(images, list(maps.values()))
        verdicts = self.head(maps, [rois], images.image_sizes)
        scores = verdicts.seed_logits.sigmoid()
        likely = _likely(scores)
        bodies = self.head.coder.decode_single(verdicts.body_deltas, rois)
        iou = _MASKED_NMS_IOU if self.masks else _BODY_NMS_IOU
        kept = likely[nms(bodies[likely], scores[likely], iou)][:MAX_SEEDS]
        bodies, scores = bodies[kept], scores[kept]
        if self.masks:
            masks, logits = self.masks(pixels, maps, [bodies])
            scores = ((verdicts.seed_logits[kept] + logits[:, 0]) / 2).sigmoid()
            class_scores = scores[:, None] * logits[:, 1:].softmax(1)
            return bodies.clone(), scores, class_scores, bodies, masks.sigmoid()
        if self.look:
            logits, growth_px, _ = self.look(pixels, [bodies])
            boxes = bodies + growth_px * bodies.new_tensor(OUTWARD)
        else:
            logits = verdicts.germinated_logits[kept]
            boxes = self.head.coder.decode_single(verdicts.whole_deltas[kept], rois[kept])
        class_scores = scores[:, None] * torch.stack([-logits, logits], 1).sigmoid()
        lengths = [self.gauge(pixels, [bodies])] if self.gauge else []
        return boxes, scores, class_scores, bodies, *lengths

    def _propose(self, images: ImageList, maps: list[Tensor]) -> Tensor:
        """As the RPN's own proposals, but only likely anchors are decoded, and none are sorted."""
        logits, deltas = concat_box_prediction_layers(*self.rpn.head(maps))
        [anchors], scores = self.rpn.anchor_generator(images, maps), logits[:, 0].sigmoid()
        likely = _likely(scores)
        boxes = self.rpn.box_coder.decode_single(deltas[likely], anchors[likely])
        boxes = clip_boxes_to_image(boxes, images.image_sizes[0])
        return boxes[nms(boxes, scores[likely], self.rpn.nms_thresh)][: 4 * MAX_SEEDS]

    def _features(self, pixels: Tensor) -> tuple[ImageList, dict[str, Tensor]]:
        maps = {name: level.float() for name, level in self.backbone(pixels).items()}
        return ImageList(pixels, [(pixels.shape[2], pixels.shape[3])] * pixels.shape[0]), maps


def _likely(scores: Tensor) -> Tensor:
    """Never none: ONNX Runtime fails on empty tensors, so one box always goes all the way."""
    return torch.where(scores >= scores.max().clamp(max=LEAST_SCORE))[0]


def _mask_head(backbone: Backbone, classes: int) -> MaskHead | None:
    if not classes:
        return None
    if isinstance(backbone, EdgeBackbone):
        return PixelMaskHead(classes)
    return FeatureMaskHead(len(backbone.strides_px), backbone.out_channels, classes)


def _proposal_network(backbone: Backbone) -> RegionProposalNetwork:
    sizes_px = backbone.anchor_sizes_px
    anchors = AnchorGenerator(sizes_px, (backbone.anchor_aspects,) * len(sizes_px))
    return RegionProposalNetwork(
        anchors,
        RPNHead(backbone.out_channels, anchors.num_anchors_per_location()[0]),
        fg_iou_thresh=0.55,
        bg_iou_thresh=0.35,
        batch_size_per_image=384,
        positive_fraction=0.25,
        pre_nms_top_n={"training": 400},
        post_nms_top_n={"training": 64},
        nms_thresh=0.6,
    )
