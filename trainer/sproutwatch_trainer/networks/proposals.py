"""The first stage of Faster R-CNN, and the box arithmetic of a network that is not training.

torchvision's own code builds every anchor, and exports as hundreds of small steps.
"""

import torch
from torch import Tensor, nn
from torchvision.models.detection._utils import BoxCoder
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.models.detection.rpn import RegionProposalNetwork, RPNHead
from torchvision.ops import nms

from sproutwatch_trainer.networks.backbones import Backbone, SlimBackbone

_MIN_PROPOSAL_SCORE = 0.05


def proposal_network(backbone: Backbone) -> RegionProposalNetwork:
    sizes_px = backbone.anchor_sizes_px
    anchors = AnchorGenerator(sizes_px, (backbone.anchor_aspects,) * len(sizes_px))
    head = RPNHead(width := backbone.out_channels, anchors.num_anchors_per_location()[0])
    if isinstance(backbone, SlimBackbone):  # its last layer has just mixed neighbouring cells
        head.conv = nn.Sequential(nn.Conv2d(width, width, 1), nn.ReLU(inplace=True))
    return RegionProposalNetwork(
        anchors,
        head,
        fg_iou_thresh=0.55,
        bg_iou_thresh=0.35,
        batch_size_per_image=384,
        positive_fraction=0.25,
        pre_nms_top_n={"training": 400},
        post_nms_top_n={"training": 64},
        nms_thresh=0.6,
    )


def propose(rpn: RegionProposalNetwork, maps: list[Tensor], strides_px: tuple[int, ...]) -> Tensor:
    """The proposals for one picture, best first. Only likely anchors are built and decoded."""
    levels = zip(*rpn.head(maps), rpn.anchor_generator.cell_anchors, strides_px, strict=True)
    found = [_likely_boxes(rpn.box_coder, *level) for level in levels]
    boxes, scores = (torch.cat(column) for column in zip(*found, strict=True))
    return boxes[nms(boxes, scores, rpn.nms_thresh)]


def likely(scores: Tensor, least: float) -> Tensor:
    """Never none: ONNX Runtime fails on empty tensors, so one box always goes all the way."""
    return torch.where(scores >= scores.max().clamp(max=least))[0]


def decode(coder: BoxCoder, deltas: Tensor, xyxy: Tensor) -> Tensor:
    shifts_xy, growths = (deltas / deltas.new_tensor(coder.weights)).chunk(2, 1)
    near_xy, far_xy = xyxy.chunk(2, 1)
    sizes_wh = far_xy - near_xy
    centres_xy = near_xy + sizes_wh * (shifts_xy + 0.5)
    half_wh = sizes_wh / 2 * growths.clamp(max=coder.bbox_xform_clip).exp()
    return torch.cat([centres_xy - half_wh, centres_xy + half_wh], 1)


def _likely_boxes(
    coder: BoxCoder, logits: Tensor, deltas: Tensor, anchors: Tensor, stride_px: int
) -> tuple[Tensor, Tensor]:
    scores, (rows, columns) = logits.flatten().sigmoid(), logits.shape[2:]
    chosen, cells = likely(scores, _MIN_PROPOSAL_SCORE), rows * columns
    anchor, cell = chosen // cells, chosen % cells
    places_xy = torch.stack([cell % columns, cell // columns], 1).repeat(1, 2) * stride_px
    edges = torch.arange(4, device=deltas.device)
    own_deltas = deltas.flatten()[(4 * anchor[:, None] + edges) * cells + cell[:, None]]
    boxes = decode(coder, own_deltas, anchors.to(deltas)[anchor] + places_xy)
    size_wh = torch.stack([torch.as_tensor(side) for side in (columns, rows) * 2]) * stride_px
    return torch.minimum(boxes.relu(), size_wh.to(boxes)), scores[chosen]
