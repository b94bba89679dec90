"""The second stage of Faster R-CNN.

Proposals, and the suppression of repeats, work on the seed's body: bodies stay compact and apart
when radicles grow long and cross. The box round seed and radicle is one more regression.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from torchvision.models.detection._utils import BalancedPositiveNegativeSampler, BoxCoder
from torchvision.models.detection.faster_rcnn import TwoMLPHead
from torchvision.ops import MultiScaleRoIAlign, box_iou

from sproutwatch_trainer.networks.backbones import Backbone, SlimBackbone

_POOLED_PX = 7
_ROIS_A_PICTURE = 40


class Target(NamedTuple):
    """One row a seed. A class or a length that is not known is NaN, and teaches nothing.

    `exact` is 1 where a radicle is a scene's truth, and 0 where it is a model's own estimate.
    `outlines_xy`, visible then whole, and `kinds` are for a mask head, and else hold nothing.
    """

    xyxy: Tensor
    body_xyxy: Tensor
    germinated: Tensor
    class_weights: Tensor
    exact: Tensor
    radicle_px: Tensor
    radicle_xy: Tensor
    outlines_xy: Tensor
    kinds: Tensor


class BoxOutputs(NamedTuple):
    seed_logits: Tensor
    germinated_logits: Tensor
    body_deltas: Tensor
    whole_deltas: Tensor


def class_loss(logits: Tensor, wanted: Tensor, weights: Tensor | None = None) -> Tensor:
    known = ~wanted.isnan()
    loss = functional.binary_cross_entropy_with_logits(
        logits[known], wanted[known], None if weights is None else weights[known], reduction="sum"
    )
    return loss / known.sum().clamp(min=1)


class BoxHead(nn.Module):
    def __init__(self, backbone: Backbone, dropout: float) -> None:
        super().__init__()
        levels, width = [str(n) for n in range(len(backbone.strides_px))], backbone.head_width
        samples_a_bin = 1 if isinstance(backbone, SlimBackbone) else 2
        self.pool = MultiScaleRoIAlign(levels, _POOLED_PX, samples_a_bin)
        self.mlp = TwoMLPHead(backbone.out_channels * _POOLED_PX**2, width)
        self.dropout = nn.Dropout(dropout)
        self.predict = nn.Linear(width, 10)
        nn.init.normal_(self.predict.weight, std=0.01)
        self.coder = BoxCoder((10.0, 10.0, 5.0, 5.0))
        self.sampler = BalancedPositiveNegativeSampler(_ROIS_A_PICTURE, 0.5)

    def forward(self, maps: dict[str, Tensor], rois: list[Tensor], sizes_hw: list) -> BoxOutputs:
        pooled = self.pool(maps, rois, sizes_hw)
        out = self.predict(self.dropout(self.mlp(pooled))).float()
        return BoxOutputs(out[:, 0], out[:, 1], out[:, 2:6], out[:, 6:])

    def losses(
        self,
        maps: dict[str, Tensor],
        proposals: list[Tensor],
        sizes_hw: list,
        targets: list[Target],
    ) -> tuple[dict[str, Tensor], list[tuple[Tensor, Tensor]]]:
        """The losses; and for a mask head to learn on, each picture's boxes and seed logits."""
        sampled = [self._sample(*pair) for pair in zip(proposals, targets, strict=True)]
        rois, on_seeds, matches = zip(*sampled, strict=True)
        boxed = self(maps, list(rois), sizes_hw)
        on_seed = torch.cat(on_seeds)
        truth = Target(*(torch.cat(column) for column in zip(*matches, strict=True)))
        seed_rois, seeds = torch.cat(rois)[on_seed], on_seed.sum().clamp(min=1)

        def box_loss(deltas: Tensor, xyxy: Tensor, beta: float) -> Tensor:
            wanted = self.coder.encode_single(xyxy, seed_rois)
            loss = functional.smooth_l1_loss(deltas[on_seed], wanted, beta=beta, reduction="sum")
            return loss / seeds

        counts = [len(own) for own in rois]
        bodies = self.coder.decode_single(boxed.body_deltas.detach(), torch.cat(rois))
        found = zip(bodies.split(counts), boxed.seed_logits.detach().split(counts), strict=True)
        return {
            "seed": class_loss(boxed.seed_logits, on_seed.float()),
            "class": 0.5 * class_loss(boxed.germinated_logits[on_seed], truth.germinated),
            "body_box": 0.3 * box_loss(boxed.body_deltas, truth.body_xyxy, 0.11),
            "whole_box": 0.1 * box_loss(boxed.whole_deltas, truth.xyxy, 0.3),
        }, list(found)

    def _sample(self, proposals: Tensor, target: Target) -> tuple[Tensor, Tensor, Target]:
        """RoIs to learn from, which of them lie on a seed, and those seeds' labels."""
        rois = torch.cat([proposals, target.body_xyxy])
        # The padding gives a picture with no seeds a best match of 0.
        overlap, nearest = functional.pad(box_iou(rois, target.body_xyxy), (0, 1)).max(1)
        [positive], [negative] = self.sampler([(overlap >= 0.5).long()])
        chosen, on_seed = (positive | negative).bool(), positive.bool()
        matched = Target(*(column[nearest[on_seed]] for column in target))
        return rois[chosen], on_seed[chosen], matched
