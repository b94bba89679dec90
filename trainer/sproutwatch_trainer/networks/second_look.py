"""A closer look at each seed: has it germinated, and how far has the radicle grown?

A first radicle is two or three pixels, which a stride-8 feature map blurs away. This head samples
the picture itself instead, as an eye does: finely over the seed, whatever its size, and coarsely
for `REACH_PX` around it.
"""

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from sproutwatch_trainer.networks.box_head import Target, class_loss

REACH_PX = 72.0
OUTWARD = (-1.0, -1.0, 1.0, 1.0)
_FINE_SAMPLES, _COARSE_SAMPLES = 48, 12
_UNIT_PX = 20.0


class SecondLook(nn.Module):
    fine: Tensor
    coarse: Tensor

    def __init__(self, pretrained: bool, dropout: float) -> None:
        super().__init__()
        resnet = timm.create_model("resnet18.a1_in1k", pretrained=pretrained)
        kept = ("conv1", "bn1", "act1", "maxpool", "layer1", "layer2")
        self.body = nn.Sequential(*(resnet.get_submodule(name) for name in kept))
        self.neck = nn.Sequential(*convolution(128, 128, stride=2), *convolution(128, 96))
        self.dropout = nn.Dropout(dropout)
        self.germinated = nn.Linear(2 * 96, 1)
        self.measure = nn.Sequential(nn.Linear(96 * 5**2 + 1, 96), nn.ReLU(), nn.Linear(96, 5))
        # Two points to a sample, averaged, so that a thin root cannot fall between samples.
        half = _FINE_SAMPLES + 2 * _COARSE_SAMPLES
        points = torch.arange(-half, half) + 0.5
        inner = points.clamp(-_FINE_SAMPLES, _FINE_SAMPLES)
        self.register_buffer("fine", inner / _FINE_SAMPLES, persistent=False)
        self.register_buffer("coarse", (points - inner) / (2 * _COARSE_SAMPLES), persistent=False)

    def forward(self, pixels: Tensor, body_xyxy: list[Tensor]) -> tuple[Tensor, Tensor, Tensor]:
        """Log-odds of germination, growth beyond each side of the body, and a rough length.

        The length is learnt only to teach the features what a radicle is.
        """
        crops = torch.cat(
            [self._crop(pixels[at : at + 1], xyxy) for at, xyxy in enumerate(body_xyxy)]
        )
        crops = crops - crops.mean((2, 3), keepdim=True)
        crops = crops * torch.rsqrt((crops * crops).mean((1, 2, 3), keepdim=True) + 0.01)
        maps = self.neck(self.body(crops.contiguous(memory_format=torch.channels_last)))
        logits = self.germinated(self.dropout(torch.cat([maps.mean((2, 3)), maps.amax((2, 3))], 1)))
        scale = torch.log(_half_px(torch.cat(body_xyxy)) / _UNIT_PX) * 4
        lengths_px = self.measure(torch.cat([maps.flatten(1), scale], 1)).float() * _UNIT_PX
        return logits[:, 0].float(), lengths_px[:, :4], lengths_px[:, 4]

    def losses(self, pixels: Tensor, targets: list[Target]) -> dict[str, Tensor]:
        truth = Target(*(torch.cat(column) for column in zip(*targets, strict=True)))
        if len(truth.germinated) < 2:
            # Too few for batch normalisation; but other processes wait for this one's gradients.
            return {"look": 0 * self.germinated.bias.sum()}
        used = [at for at, target in enumerate(targets) if len(target.germinated)]
        bodies = [jitter(targets[at].body_xyxy) for at in used]
        logits, growth_px, radicle_px = self(pixels[used], bodies)
        true_growth_px = (truth.xyxy - truth.body_xyxy) * pixels.new_tensor(OUTWARD)
        return {
            "look": class_loss(logits, truth.germinated),
            "growth": _length_loss(growth_px, true_growth_px.clamp(max=REACH_PX)),
            "radicle": 0.4 * _length_loss(radicle_px, truth.radicle_px.clamp(max=1.5 * REACH_PX)),
        }

    def _crop(self, pixels: Tensor, xyxy: Tensor) -> Tensor:
        offsets = _half_px(xyxy) * self.fine + REACH_PX * self.coarse
        xs = (xyxy[:, 0:1] + xyxy[:, 2:3]) / 2 + offsets
        ys = (xyxy[:, 1:2] + xyxy[:, 3:4]) / 2 + offsets
        side, strip = len(self.fine), sample_grid(pixels, xs, ys)
        return functional.avg_pool2d(strip, 2).reshape(3, -1, side // 2, side // 2).transpose(0, 1)


def sample_grid(pixels: Tensor, xs_px: Tensor, ys_px: Tensor) -> Tensor:
    """One picture at each row's square grid of places, as squares stacked in one tall strip."""
    side = int(xs_px.shape[1])
    xs, ys = _grid_places(xs_px, pixels.shape[3]), _grid_places(ys_px, pixels.shape[2])
    grid = torch.stack([xs[:, None].expand(-1, side, -1), ys[..., None].expand(-1, -1, side)], 3)
    return functional.grid_sample(pixels, grid.reshape(1, -1, side, 2), align_corners=False)


def _grid_places(places_px: Tensor, side_px: int) -> Tensor:
    """Clamped here, because ONNX Runtime's own repeating of the border is several times slower."""
    return (side_px - 0.5 - (side_px - 0.5 - places_px.clamp(min=0.5)).relu()) * 2 / side_px - 1


def convolution(inputs: int, outputs: int, stride: int = 1) -> list[nn.Module]:
    layer = nn.Conv2d(inputs, outputs, 3, stride, padding=1, bias=False)
    return [layer, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)]


def _half_px(xyxy: Tensor) -> Tensor:
    return ((xyxy[:, 2:] - xyxy[:, :2]).amax(1, keepdim=True) / 2 - 2).clamp(min=4)


def jitter(xyxy: Tensor) -> Tensor:
    """Boxes as far off as the detector's will be."""
    sizes = (xyxy[:, 2:] - xyxy[:, :2]).repeat(1, 2)
    return xyxy + 0.025 * sizes * torch.randn_like(xyxy)


def _length_loss(got_px: Tensor, wanted_px: Tensor) -> Tensor:
    known = ~wanted_px.isnan()
    errors = functional.smooth_l1_loss(got_px[known], wanted_px[known], beta=2, reduction="sum")
    return errors / known.sum().clamp(min=1) / _UNIT_PX
