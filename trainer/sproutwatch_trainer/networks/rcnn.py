"""The whole detector, from uint8 pictures to losses or to seeds."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional
from torchvision.models.detection.image_list import ImageList
from torchvision.ops import nms

from sproutwatch.vision.card import MASKS_OUTPUT, MAX_SEEDS, OUTPUTS, RADICLE_OUTPUTS
from sproutwatch_trainer.networks.backbones import Backbone, EdgeBackbone, build_backbone
from sproutwatch_trainer.networks.box_head import BoxHead, Target
from sproutwatch_trainer.networks.look_losses import OUTWARD, look_losses
from sproutwatch_trainer.networks.mask_heads import FeatureMaskHead, MaskHead, PixelMaskHead
from sproutwatch_trainer.networks.proposals import decode, likely, proposal_network, propose
from sproutwatch_trainer.networks.second_look import SecondLook

_MIN_SCORE = 0.05
# A look costs as much for a speck as for a seed.
_MIN_SCORE_TO_LOOK = 0.25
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


class SeedRCNN(nn.Module):
    mean: Tensor
    std: Tensor

    def __init__(self, architecture: Architecture, pretrained: bool) -> None:
        super().__init__()
        self.architecture = architecture
        self.backbone = backbone = build_backbone(architecture.backbone, pretrained)
        self.rpn = proposal_network(backbone)
        self.head = BoxHead(backbone, architecture.dropout)
        self.look = (
            SecondLook(pretrained, architecture.dropout) if architecture.second_look else None
        )
        self.masks = _mask_head(backbone, len(architecture.mask_classes))
        if self.masks:
            self.rpn.nms_thresh = _MASKED_NMS_IOU
        mean, std = 255 * torch.tensor(backbone.mean_and_std).view(2, 3, 1, 1)
        self.register_buffer("mean", mean.clone(), persistent=False)
        self.register_buffer("std", std.clone(), persistent=False)

    @property
    def outputs(self) -> list[str]:
        if self.masks:
            return [*OUTPUTS, MASKS_OUTPUT]
        return [*OUTPUTS, *RADICLE_OUTPUTS] if self.look else list(OUTPUTS)

    def normalise(self, pixels: Tensor) -> Tensor:
        return (pixels - self.mean) / self.std

    def detector_losses(self, rgb: Tensor, targets: list[Target]) -> dict[str, Tensor]:
        images, maps = self._features(_planes(rgb))
        bodies = [{"boxes": target.body_xyxy} for target in targets]
        # Box arithmetic needs more digits than half precision has.
        with torch.autocast(rgb.device.type, enabled=False):
            proposals, losses = self.rpn(images, maps, bodies)
        box_losses, found = self.head.losses(maps, proposals, images.image_sizes, targets)
        if self.masks:
            losses |= self.masks.losses(self.normalise(images.tensors), maps, found, targets)
        return losses | box_losses

    def look_losses(self, rgb: Tensor, targets: list[Target]) -> dict[str, Tensor]:
        return look_losses(self.look, _planes(rgb).contiguous(), targets) if self.look else {}

    def forward(self, rgb: Tensor) -> tuple[Tensor, ...]:
        """The `outputs` for a batch of one picture."""
        pixels = _planes(rgb)
        images, maps = self._features(pixels)
        rois = propose(self.rpn, list(maps.values()), self.backbone.strides_px)[: 4 * MAX_SEEDS]
        boxed = self.head(maps, [rois], images.image_sizes)
        scores = boxed.seed_logits.sigmoid()
        rows = likely(scores, _MIN_SCORE_TO_LOOK if self.look else _MIN_SCORE)
        bodies = decode(self.head.coder, boxed.body_deltas, rois)
        iou = _MASKED_NMS_IOU if self.masks else _BODY_NMS_IOU
        kept = rows[nms(bodies[rows], scores[rows], iou)][:MAX_SEEDS]
        bodies, scores = bodies[kept], scores[kept]
        if self.masks:
            masks, logits = self.masks(self.normalise(pixels), maps, [bodies])
            scores = ((boxed.seed_logits[kept] + logits[:, 0]) / 2).sigmoid()
            class_scores = scores[:, None] * logits[:, 1:].softmax(1)
            return bodies.clone(), scores, class_scores, bodies, masks.sigmoid()
        radicles = []
        if self.look:
            look = self.look(self.look.rings(pixels, bodies), bodies)
            logits, boxes = look.logits, bodies + look.growth_px * bodies.new_tensor(OUTWARD)
            radicles = [look.radicle_px, look.error_px, self.look.radicle_xy(look, bodies)]
        else:
            logits = boxed.germinated_logits[kept]
            boxes = decode(self.head.coder, boxed.whole_deltas[kept], rois[kept])
        class_scores = scores[:, None] * torch.stack([-logits, logits], 1).sigmoid()
        return boxes, scores, class_scores, bodies, *radicles

    def _features(self, pixels: Tensor) -> tuple[ImageList, dict[str, Tensor]]:
        seen = functional.avg_pool2d(pixels, 2) if self.backbone.takes_halved else pixels
        maps = {name: level.float() for name, level in self.backbone(self.normalise(seen)).items()}
        return ImageList(pixels, [(pixels.shape[2], pixels.shape[3])] * pixels.shape[0]), maps


def _planes(rgb: Tensor) -> Tensor:
    return rgb.permute(0, 3, 1, 2).float()


def _mask_head(backbone: Backbone, classes: int) -> MaskHead | None:
    if not classes:
        return None
    if isinstance(backbone, EdgeBackbone):
        return PixelMaskHead(classes)
    return FeatureMaskHead(len(backbone.strides_px), backbone.out_channels, classes)
