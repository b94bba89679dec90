"""A closer look at each seed: has it germinated, and where does its radicle run?

A first radicle is two or three pixels, which the detector's feature map blurs away. This head
samples the picture itself instead, on rings round the seed.
"""

from typing import NamedTuple

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from sproutwatch.vision.detections import RADICLE_POINTS
from sproutwatch_trainer.networks.polar import COLUMNS, ROWS, Rings, seed_radius_px, wrap

_FINE, _DEEP, _TRACE = 64, 96, 32


class RadicleOutputs(NamedTuple):
    """One row a seed. Lengths are those that it has if it has germinated.

    `growth_px` is how far its sprouts reach beyond the body's left, top, right and bottom.
    `trace` has a map of log chances for each point of the radicle, the tip last; `lengths_px` has,
    for each cell, the radicle's length if the tip is there. `error_px` is the error to expect.
    """

    logits: Tensor
    growth_px: Tensor
    radicle_px: Tensor
    error_px: Tensor
    trace: Tensor
    lengths_px: Tensor


class SecondLook(nn.Module):
    def __init__(self, pretrained: bool, dropout: float) -> None:
        super().__init__()
        resnet = timm.create_model("resnet18.a1_in1k", pretrained=pretrained).eval()
        self.rings = Rings()
        # Normalised after the pooling, where there are a quarter as many cells.
        stem: nn.Module = nn.utils.fuse_conv_bn_eval(resnet.conv1, resnet.bn1)  # type: ignore[assignment, arg-type, type-var]
        self.fine = nn.Sequential(
            stem,
            resnet.get_submodule("maxpool"),
            nn.BatchNorm2d(_FINE),
            nn.ReLU(inplace=True),
            resnet.get_submodule("layer1.0"),
        )
        self.place = nn.Conv2d(4, _FINE, 1)
        self.down = _layer(_FINE, _DEEP, stride=2)
        self.deep = nn.Sequential(_layer(_DEEP, _DEEP), _layer(_DEEP, _DEEP)[:2])
        nn.init.constant_(self.deep.get_parameter("1.1.weight"), 0.3)
        self.ray = _layer(_DEEP, _DEEP, rows=ROWS // 2)
        self.whole = nn.Sequential(nn.Linear(2 * _DEEP, _DEEP), nn.ReLU())
        self.up, self.across = nn.Conv2d(_DEEP, _TRACE, 1), nn.Conv2d(_FINE, _TRACE, 1)
        self.cells = _layer(_TRACE, _TRACE)
        self.maps = nn.Conv2d(_TRACE, RADICLE_POINTS + 1, 1)
        self.dropout = nn.Dropout(dropout)
        self.germinated = nn.Linear(_DEEP + _TRACE, 1)
        self.error = nn.Sequential(nn.Linear(_DEEP + _TRACE + 2, 32), nn.ReLU(), nn.Linear(32, 1))
        # One window of rays, turned to each of the box's four sides.
        self.growth = nn.Sequential(
            nn.Conv2d(_DEEP, 16, 1),
            nn.ReLU(),
            nn.Conv2d(16, 48, (1, 9), stride=4),
            nn.ReLU(),
            nn.Conv2d(48, 1, 1),
        )

    def forward(self, rings: Tensor, xyxy: Tensor) -> RadicleOutputs:
        """`rings` are what `self.rings` gives for the bodies `xyxy`."""
        radii_px, seed_px = self.rings.row_radii_px(xyxy), seed_radius_px(xyxy)
        fine = self.fine(rings.contiguous(memory_format=torch.channels_last))
        fine = fine + self.place(_row_places(radii_px, seed_px))
        deep = self.down(fine)
        deep = (deep + self.deep(wrap(deep, 2))).relu()
        rays = self.ray(wrap(deep, 1))
        whole = self.whole(torch.cat([rays.mean((2, 3)), rays.amax((2, 3))], 1))
        up = functional.interpolate(self.up(deep + rays + whole[..., None, None]), scale_factor=2.0)
        cells = self.cells((wrap(up, 1) + self.across(fine)).relu())
        maps = self.maps(cells).float()
        trace = maps[:, :-1].flatten(2).log_softmax(2)
        lengths_px = (10 * maps[:, -1] + (radii_px - 0.8 * seed_px).relu()[..., None]).flatten(1)
        tip = trace[:, -1].exp()
        radicle_px = (tip * lengths_px).sum(1, keepdim=True)
        spread_px = (tip * (lengths_px - radicle_px).abs()).sum(1, keepdim=True)
        at_tip = (cells.flatten(2) @ tip[..., None])[..., 0]
        signs = torch.cat([whole, at_tip, (spread_px + 0.3).log(), radicle_px / 40], 1).detach()
        logits = self.germinated(self.dropout(torch.cat([whole, cells.amax((2, 3))], 1)))
        return RadicleOutputs(
            logits[:, 0].float(),
            20 * self.growth(wrap(rays, 4)).float().flatten(1)[:, [2, 3, 0, 1]],
            radicle_px[:, 0],
            (self.error(signs)[:, 0].float() + 1).exp(),
            trace,
            lengths_px,
        )

    def radicle_xy(self, radicles: RadicleOutputs, xyxy: Tensor) -> Tensor:
        # Sharpened, so that a point lies on the likelier of two roots and not between them.
        shares = (2 * radicles.trace).softmax(2)
        return self.rings.places_xy(shares.reshape(-1, RADICLE_POINTS, ROWS, COLUMNS), xyxy)


def _row_places(radii_px: Tensor, seed_px: Tensor) -> Tensor:
    """What unrolling has hidden: how far out each row lies, and how large the seed is."""
    size = 2 * (seed_px / 20).log().expand_as(radii_px)
    from_coat = (radii_px - seed_px).clamp(-10, 10) / 10
    places = [radii_px / 50 - 1, (radii_px / seed_px).log(), size, from_coat]
    return torch.stack(places, 1)[..., None]


def _layer(inputs: int, outputs: int, stride: int = 1, rows: int = 3) -> nn.Sequential:
    """It pads no columns: `wrap` has put the ring's own there."""
    layer = nn.Conv2d(inputs, outputs, (rows, 3), stride, (int(rows == 3), 0), bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))
