"""Feature extractors. Each returns named maps and states their strides and anchor sizes."""

import timm
from torch import Tensor, nn
from torch.nn import functional


class EdgeBackbone(nn.Module):
    """MobileNetV3 cut after stride 16 and fused to one stride-8 map, since seeds are small."""

    out_channels = 32
    strides_px = (8,)
    anchor_sizes_px = ((28, 46, 74, 118),)
    head_width = 192

    def __init__(self, pretrained: bool) -> None:
        super().__init__()
        network = timm.create_model("mobilenetv3_large_100.ra_in1k", pretrained=pretrained)
        stages = list(network.get_submodule("blocks").children())
        stem = [network.get_submodule(name) for name in ("conv_stem", "bn1")]
        self.body = nn.ModuleList([nn.Sequential(*stem, *stages[:3]), nn.Sequential(*stages[3:5])])
        self.lateral = nn.ModuleList(nn.Conv2d(width, self.out_channels, 1) for width in (40, 112))
        self.fuse = nn.Sequential(
            nn.Conv2d(self.out_channels, self.out_channels, 3, padding=1, bias=False),
            nn.BatchNorm2d(self.out_channels),
            nn.ReLU(inplace=True),
        )

    def forward(self, pixels: Tensor) -> dict[str, Tensor]:
        fine = self.body[0](pixels)
        coarse = functional.interpolate(self.lateral[1](self.body[1](fine)), scale_factor=2.0)
        return {"0": self.fuse(self.lateral[0](fine) + coarse)}
