"""Feature extractors. Each returns named maps, and states the anchors and input that suit it."""

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional
from torchvision.ops import FeaturePyramidNetwork

from sproutwatch_trainer.training.recipe import EDGE_BACKBONE, EDGE_BACKBONES, PAPER_BACKBONES

# Inception's unpadded convolutions shrink and shift its maps. With this border round the picture,
# and so many cells dropped from each map, cell i lies over pixel i × stride, as anchors assume.
_INCEPTION_BORDER_PX = 37
_INCEPTION_SPARE_CELLS = (3, 1, 0)
# Squeeze-and-excitation averages over so many squares of this side, each way: 160 px in all.
_CONTEXT_SQUARE_PX, _CONTEXT_SQUARES = 32, 5


class _Fp32OnCpu(nn.Conv2d):
    """A CPU has no fast bf16 gradient for a depthwise convolution that strides or is wide."""

    def forward(self, cells: Tensor) -> Tensor:
        with torch.autocast("cpu", enabled=False):
            return super().forward(cells.float()).to(cells.dtype)


class _LocalExcitation(nn.Module):
    """MobileNetV3's squeeze-and-excitation, averaging over a neighbourhood.

    The original averages over the whole picture, so that what it makes of a seed depends on how
    much empty ground lies elsewhere.
    """

    def __init__(self, original: nn.Module, stride_px: int) -> None:
        super().__init__()
        for name, layer in original.named_children():
            self.add_module(name, layer)
        self.square_cells = _CONTEXT_SQUARE_PX // stride_px

    def forward(self, cells: Tensor) -> Tensor:
        squares = functional.avg_pool2d(cells, self.square_cells, ceil_mode=True)
        gates = functional.avg_pool2d(
            squares, _CONTEXT_SQUARES, 1, _CONTEXT_SQUARES // 2, count_include_pad=False
        )
        for layer in self.children():
            gates = layer(gates)
        gates = functional.interpolate(gates, scale_factor=float(self.square_cells))
        return cells * gates[..., : cells.shape[2], : cells.shape[3]]


class EdgeBackbone(nn.Module):
    """MobileNetV3 cut after stride 16 and fused to one stride-8 map, since seeds are small."""

    out_channels = 32
    strides_px = (8,)
    anchor_sizes_px = ((28, 46, 74, 118),)
    anchor_aspects: tuple[float, ...] = (1.0,)
    head_width = 192
    size_multiple_px = 16
    takes_halved = False
    # The last MobileNet stage that is kept, and its width.
    last_stage, last_width = 4, 112

    def __init__(self, pretrained: bool) -> None:
        super().__init__()
        network = timm.create_model("mobilenetv3_large_100.ra_in1k", pretrained=pretrained)
        self.mean_and_std = _mean_and_std(network)
        stages = list(network.get_submodule("blocks").children())
        stem = [network.get_submodule(name) for name in ("conv_stem", "bn1")]
        late = stages[3 : self.last_stage + 1]
        self.body = nn.ModuleList([nn.Sequential(*stem, *stages[:3]), nn.Sequential(*late)])
        for part, stride_px in zip(self.body, (8, 16), strict=True):
            for block in list(part.modules()):
                if hasattr(getattr(block, "se", None), "gate"):
                    block.se = _LocalExcitation(
                        block.get_submodule("se"), stride_px * (1 + self.takes_halved)
                    )
        for layer in self.body.modules():
            depthwise = isinstance(layer, nn.Conv2d) and layer.groups > 1
            if depthwise and (layer.stride, layer.kernel_size) != ((1, 1), (3, 3)):
                layer.__class__ = _Fp32OnCpu
        widths = (40, self.last_width)
        self.lateral = nn.ModuleList(nn.Conv2d(width, self.out_channels, 1) for width in widths)
        self.fuse = nn.Sequential(
            nn.Conv2d(self.out_channels, self.out_channels, 3, padding=1, bias=False),
            nn.BatchNorm2d(self.out_channels),
            nn.ReLU(inplace=True),
        )

    def forward(self, pixels: Tensor) -> dict[str, Tensor]:
        fine = self.body[0](pixels)
        coarse = functional.interpolate(self.lateral[1](self.body[1](fine)), scale_factor=2.0)
        return {"0": self.fuse(self.lateral[0](fine) + coarse)}


class SlimBackbone(EdgeBackbone):
    """A stage less of the same network, on a picture of half the size, at a fifth of the cost.

    It only has to find the seeds: the second look judges them on the picture's own pixels.
    """

    last_stage, last_width = 3, 80
    takes_halved = True

    def __init__(self, pretrained: bool) -> None:
        super().__init__(pretrained)
        self.finest = nn.Conv2d(24, self.out_channels, 1)

    def forward(self, pixels: Tensor) -> dict[str, Tensor]:
        *early, late = self.body[0].children()
        finest = pixels
        for layer in early:
            finest = layer(finest)
        fine = late(finest)
        merged = _add_coarser(self.lateral[0](fine), self.lateral[1](self.body[1](fine)))
        return {"0": self.fuse(_add_coarser(self.finest(finest), merged))}


class PyramidBackbone(nn.Module):
    """One of the paper's networks under a feature pyramid."""

    out_channels = 256
    strides_px = (8, 16, 32)
    anchor_sizes_px = ((28, 46), (74, 118), (180, 280))
    # Labels without bodies leave it whole boxes to propose, and a radicle makes those oblong.
    anchor_aspects = (0.5, 1.0, 2.0)
    head_width = 1024
    size_multiple_px = 32
    takes_halved = False

    def __init__(self, timm_name: str, pretrained: bool) -> None:
        super().__init__()
        self.body = timm.create_model(
            timm_name, pretrained=pretrained, features_only=True, out_indices=(2, 3, 4)
        )
        self.mean_and_std = _mean_and_std(self.body)
        self.unpadded = timm_name.startswith("inception")
        widths = self.body.feature_info.channels()  # type: ignore[union-attr, operator]
        self.fpn = FeaturePyramidNetwork(widths, self.out_channels)
        self.learns_statistics = False

    def train(self, mode: bool = True) -> "PyramidBackbone":
        """Pretrained batch statistics are kept: these networks see further than a window is wide,
        so statistics taken on windows would not hold on a whole dish."""
        super().train(mode)
        self.body.train(mode and self.learns_statistics)
        return self

    def forward(self, pixels: Tensor) -> dict[str, Tensor]:
        if self.unpadded:
            # Inception's coarsest map is up to ten times as strong as the others, and drowns them.
            maps = [_unit_strength(cells) for cells in self._aligned_maps(pixels)]
        else:
            maps = self.body(pixels)
        return self.fpn({str(level): cells for level, cells in enumerate(maps)})

    def _aligned_maps(self, pixels: Tensor) -> list[Tensor]:
        height, width = pixels.shape[2:]
        maps = self.body(functional.pad(pixels, [_INCEPTION_BORDER_PX] * 4))
        return [
            cells[:, :, spare : spare + height // stride, spare : spare + width // stride]
            for cells, spare, stride in zip(
                maps, _INCEPTION_SPARE_CELLS, self.strides_px, strict=True
            )
        ]


Backbone = EdgeBackbone | PyramidBackbone


def build_backbone(name: str, pretrained: bool) -> Backbone:
    if name in EDGE_BACKBONES:
        return (EdgeBackbone if name == EDGE_BACKBONE else SlimBackbone)(pretrained)
    return PyramidBackbone(PAPER_BACKBONES[name], pretrained)


def _add_coarser(cells: Tensor, coarser: Tensor) -> Tensor:
    doubled = functional.interpolate(coarser, scale_factor=2.0)
    return cells + doubled[..., : cells.shape[2], : cells.shape[3]]


def _unit_strength(cells: Tensor) -> Tensor:
    return cells * ((cells * cells).mean(1, keepdim=True) + 1e-5).rsqrt()


def _mean_and_std(network: nn.Module) -> list[tuple[float, ...]]:
    """How the pictures were normalised that these weights learnt from."""
    return [vars(network)["pretrained_cfg"][key] for key in ("mean", "std")]
