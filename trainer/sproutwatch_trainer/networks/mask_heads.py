"""What makes the detector a Mask R-CNN: for each box, its seed's mask and class.

A head also says again whether the box holds a seed, which weeds out the detector's mistakes.
"""

import numpy as np
import torch
from pycocotools import mask as coco_masks
from torch import Tensor, nn
from torch.nn import functional
from torchvision.models.detection.mask_rcnn import MaskRCNNHeads, MaskRCNNPredictor
from torchvision.ops import MultiScaleRoIAlign, box_iou

from sproutwatch.vision.detections import BOX_MARGIN_PX
from sproutwatch_trainer.networks.box_head import Target, class_loss

MASK_LOSS_WEIGHT = 2.0
_SEEDS_A_PICTURE, _MISTAKES_A_PICTURE = 13, 3
_SEED_IOU, _MISTAKE_IOU = 0.65, 0.5
_SAMPLES = 48

Maps = dict[str, Tensor]


class MaskHead(nn.Module):
    """`forward` gives the logits of the visible and the whole mask, then of seed and classes."""

    def losses(
        self, pixels: Tensor, maps: Maps, found: list[tuple[Tensor, Tensor]], targets: list[Target]
    ) -> dict[str, Tensor]:
        """`found` holds each picture's boxes and seed logits, as the box head gave them."""
        chosen = [_choose(*one, target) for one, target in zip(found, targets, strict=True)]
        boxes, on_seeds, matches = zip(*chosen, strict=True)
        masks, logits = self(pixels, maps, list(boxes))
        on_seed = torch.cat(on_seeds)
        truth = Target(*(torch.cat(column) for column in zip(*matches, strict=True)))
        wanted = rasterise(truth.outlines_xy, torch.cat(boxes)[on_seed], masks.shape[-1])
        errors = functional.binary_cross_entropy_with_logits(
            masks[on_seed], wanted, reduction="none"
        )
        known = ~truth.outlines_xy[:, :, 0, 0].isnan()
        kinds = functional.cross_entropy(logits[on_seed, 1:], truth.kinds, reduction="sum")
        seeds = on_seed.sum().clamp(min=1)
        return {
            "mask": MASK_LOSS_WEIGHT * errors.mean((2, 3))[known].sum() / seeds,
            "second_opinion": 0.2 * class_loss(logits[:, 0], on_seed.float()),
            "kind": 0.2 * kinds / seeds,
        }


class FeatureMaskHead(MaskHead):
    """The usual one, on the feature pyramid."""

    def __init__(self, levels: int, channels: int, classes: int) -> None:
        super().__init__()
        self.pool = MultiScaleRoIAlign([str(level) for level in range(levels)], 14, 2)
        self.body = MaskRCNNHeads(channels, [channels] * 4, 1)
        self.predict = MaskRCNNPredictor(channels, channels, 2)
        self.classify = nn.Linear(channels, 1 + classes)

    def forward(self, pixels: Tensor, maps: Maps, boxes: list[Tensor]) -> tuple[Tensor, Tensor]:
        cells = self.body(self.pool(maps, boxes, [pixels.shape[2:]] * len(boxes)))
        return self.predict(cells).float(), self.classify(cells.mean((2, 3))).float()


class PixelMaskHead(MaskHead):
    """A small U-Net on the picture's own pixels: a stride-8 map cannot place an edge to 1%."""

    steps: Tensor

    def __init__(self, classes: int) -> None:
        super().__init__()
        widths = (16, 32, 64)
        self.down = nn.ModuleList(
            nn.Sequential(*_convolution(wide_in, wide, stride=2), *_convolution(wide, wide))
            for wide_in, wide in zip((4, *widths), widths, strict=False)
        )
        self.middle = nn.Sequential(*_convolution(64, 64), *_convolution(64, 64))
        self.narrow = nn.ModuleList([nn.Conv2d(64, 32, 1), nn.Conv2d(32, 16, 1)])
        self.up = nn.ModuleList(nn.Sequential(*_convolution(wide, wide)) for wide in (32, 16))
        self.predict = nn.Sequential(nn.Conv2d(16, 8, 3, padding=1), nn.PixelShuffle(2))
        self.classify = nn.Linear(2 * 64 + 3, 1 + classes)
        self.register_buffer("steps", (torch.arange(_SAMPLES) + 0.5) / _SAMPLES, persistent=False)

    def forward(self, pixels: Tensor, _maps: Maps, boxes: list[Tensor]) -> tuple[Tensor, Tensor]:
        crops = torch.cat([self._crop(pixels[at : at + 1], xyxy) for at, xyxy in enumerate(boxes)])
        colours = crops.mean((2, 3), keepdim=True)
        crops = crops - colours
        crops = crops * torch.rsqrt((crops * crops).mean((1, 2, 3), keepdim=True) + 0.01)
        cells = torch.cat([crops, self._bullseye(torch.cat(boxes))], 1)
        fine = self.down[0](cells.contiguous(memory_format=torch.channels_last))
        medium = self.down[1](fine)
        cells = self.down[2](medium)
        cells = cells + self.middle(cells)
        summary = torch.cat([cells.mean((2, 3)), cells.amax((2, 3)), colours.flatten(1)], 1)
        for narrow, up, skipped in zip(self.narrow, self.up, (medium, fine), strict=True):
            cells = up(skipped + functional.interpolate(narrow(cells), scale_factor=2.0))
        # Edges are sharp, and logits that large are slow to learn from small weights.
        return 4 * self.predict(cells).float(), self.classify(summary).float()

    def _crop(self, pixels: Tensor, xyxy: Tensor) -> Tensor:
        xs = xyxy[:, 0:1] + (xyxy[:, 2:3] - xyxy[:, 0:1]) * self.steps
        ys = xyxy[:, 1:2] + (xyxy[:, 3:4] - xyxy[:, 1:2]) * self.steps
        strip = _sample_grid(pixels, xs, ys)
        return strip.reshape(3, -1, _SAMPLES, _SAMPLES).transpose(0, 1)

    def _bullseye(self, xyxy: Tensor) -> Tensor:
        """Which seed is meant: positive in the ellipse that fits the box less its margin."""
        size_wh = xyxy[:, 2:] - xyxy[:, :2]
        stretch = size_wh / (size_wh - 2 * BOX_MARGIN_PX).clamp(min=4)
        squares = (stretch[:, :, None] * (2 * self.steps - 1)) ** 2
        return (1 - squares[:, :1, None, :] - squares[:, 1:, :, None]).clamp(min=-2)


def _choose(boxes: Tensor, logits: Tensor, target: Target) -> tuple[Tensor, Tensor, Target]:
    """Some good boxes and the surest bad ones, which of them are good, and those seeds' labels."""
    overlap, nearest = functional.pad(box_iou(boxes, target.body_xyxy), (0, 1)).max(1)
    good, bad = torch.where(overlap >= _SEED_IOU)[0], torch.where(overlap < _MISTAKE_IOU)[0]
    good = good[torch.randperm(len(good), device=good.device)[:_SEEDS_A_PICTURE]]
    bad = bad[logits[bad].argsort(descending=True)[:_MISTAKES_A_PICTURE]]
    rows = torch.cat([good, bad])
    return boxes[rows], overlap[rows] >= _SEED_IOU, Target(*(one[nearest[good]] for one in target))


def rasterise(outlines_xy: Tensor, xyxy: Tensor, side: int) -> Tensor:
    """The share of each cell of each box that lies inside each of its outlines."""
    near_xy, size_wh = xyxy[:, None, None, :2], (xyxy[:, 2:] - xyxy[:, :2])[:, None, None]
    polygons = ((outlines_xy - near_xy) / size_wh * 2 * side).nan_to_num().flatten(0, 1).flatten(1)
    if not len(polygons):
        return xyxy.new_zeros(0, 2, side, side)
    # Unlike OpenCV, pycocotools does not fatten a polygon by the pixels on its edge.
    codes = coco_masks.frPyObjects(polygons.tolist(), 2 * side, 2 * side)
    masks = torch.from_numpy(np.ascontiguousarray(coco_masks.decode(codes).T)).to(xyxy)
    return functional.avg_pool2d(masks, 2).transpose(1, 2).reshape(-1, 2, side, side)


def _sample_grid(pixels: Tensor, xs_px: Tensor, ys_px: Tensor) -> Tensor:
    """One picture at each row's square grid of places, as squares stacked in one tall strip."""
    side = int(xs_px.shape[1])
    xs, ys = _grid_places(xs_px, pixels.shape[3]), _grid_places(ys_px, pixels.shape[2])
    grid = torch.stack([xs[:, None].expand(-1, side, -1), ys[..., None].expand(-1, -1, side)], 3)
    return functional.grid_sample(pixels, grid.reshape(1, -1, side, 2), align_corners=False)


def _grid_places(places_px: Tensor, side_px: int) -> Tensor:
    """Clamped here, because ONNX Runtime's own repeating of the border is several times slower."""
    return (side_px - 0.5 - (side_px - 0.5 - places_px.clamp(min=0.5)).relu()) * 2 / side_px - 1


def _convolution(inputs: int, outputs: int, stride: int = 1) -> list[nn.Module]:
    layer = nn.Conv2d(inputs, outputs, 3, stride, padding=1, bias=False)
    return [layer, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)]
