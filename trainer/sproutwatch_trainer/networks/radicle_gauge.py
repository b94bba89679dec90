"""A radicle's length, as the sum of a map that says how much of it lies in each place.

This errs a fifth less than a length regressed from the second look's features, whose uneven
sampling bends and squeezes a root.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from sproutwatch_trainer.networks.box_head import Target
from sproutwatch_trainer.networks.second_look import convolution, jitter, sample_grid

_SAMPLES = 80
_REACH_PX = 66.0
# Longer roots often leave the window; of those it is only taught that they are long.
_LONGEST_PX = 85.0


class RadicleGauge(nn.Module):
    steps: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(
            *convolution(4, 16, stride=2), *convolution(16, 32, stride=2), *convolution(32, 32)
        )
        # Whose root it is shows only from further off.
        self.wide = nn.Sequential(
            *convolution(32, 64, stride=2),
            *convolution(64, 64),
            *convolution(64, 64),
            *convolution(64, 32),
        )
        self.density = nn.Sequential(*convolution(64, 32), nn.Conv2d(32, 1, 1))
        nn.init.constant_(self.density[-1].bias, -4)  # type: ignore[arg-type]
        steps = (torch.arange(_SAMPLES) + 0.5) * 2 / _SAMPLES - 1
        self.register_buffer("steps", steps, persistent=False)

    def forward(self, pixels: Tensor, body_xyxy: list[Tensor]) -> Tensor:
        halved, xyxy = functional.avg_pool2d(pixels, 2), torch.cat(body_xyxy)
        half_wh, reach_px = (xyxy[:, 2:] - xyxy[:, :2]) / 2, _reach_px(xyxy)
        offsets = reach_px * self.steps
        windows = torch.cat(
            [self._windows(halved[at : at + 1], one) for at, one in enumerate(body_xyxy)]
        )
        windows = windows - windows.mean((2, 3), keepdim=True)
        windows = windows * torch.rsqrt((windows * windows).mean((1, 2, 3), keepdim=True) + 0.01)
        across, down = offsets / half_wh[:, :1], offsets / half_wh[:, 1:]
        own_body = torch.exp(-(across[:, None, None] ** 2 + down[:, None, :, None] ** 2) / 2)
        inputs = torch.cat([windows, 3 * own_body], 1).contiguous(memory_format=torch.channels_last)
        fine = self.fine(inputs)
        cells = torch.cat([fine, functional.interpolate(self.wide(fine), scale_factor=2.0)], 1)
        cell_px = reach_px[:, 0] * 8 / _SAMPLES
        return self.density(cells).float().sigmoid().sum((1, 2, 3)) * cell_px

    def losses(self, pixels: Tensor, targets: list[Target]) -> dict[str, Tensor]:
        """From germinated seeds alone: a length is used only after a seed's onset."""
        chosen = [target.radicle_px > 0 for target in targets]
        used = [at for at, rows in enumerate(chosen) if rows.any()]
        if sum(int(rows.sum()) for rows in chosen) < 2:
            # Too few for batch normalisation; but other processes wait for this one's gradients.
            return {"gauge": 0 * sum(weights.sum() for weights in self.parameters())}  # type: ignore[dict-item]
        got_px = self(pixels[used], [jitter(targets[at].body_xyxy[chosen[at]]) for at in used])
        true_px = torch.cat([targets[at].radicle_px[chosen[at]] for at in used])
        wanted_px = torch.where(
            true_px > _LONGEST_PX, got_px.detach().clamp(min=_LONGEST_PX), true_px
        )
        return {"gauge": functional.smooth_l1_loss(got_px, wanted_px) / 20}

    def _windows(self, halved: Tensor, xyxy: Tensor) -> Tensor:
        offsets = _reach_px(xyxy) * self.steps
        xs = (xyxy[:, 0:1] + xyxy[:, 2:3]) / 2 + offsets
        ys = (xyxy[:, 1:2] + xyxy[:, 3:4]) / 2 + offsets
        return (
            sample_grid(halved, xs / 2, ys / 2).reshape(3, -1, _SAMPLES, _SAMPLES).transpose(0, 1)
        )


def _reach_px(xyxy: Tensor) -> Tensor:
    return (xyxy[:, 2:] - xyxy[:, :2]).amax(1, keepdim=True) / 2 + _REACH_PX
