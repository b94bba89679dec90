"""A seed and its surroundings, sampled on rings and unrolled: a row a ring, a column an angle.

Unrolled, every radicle starts at the same row and grows downward, however the seed is turned and
whatever its size. A small network then learns what a large one would need for square crops.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from sproutwatch.vision.detections import BOX_MARGIN_PX

REACH_PX = 76.0
# The network's maps have a cell for so many rings, and so many angles.
STRIDE = 4
_ANGLES, _NEAR_RINGS, _FAR_RINGS = 128, 24, 16
ROWS, COLUMNS = (_NEAR_RINGS + _FAR_RINGS) // STRIDE, _ANGLES // STRIDE
# About the noise of a camera, which a blank ground should not have magnified.
_MIN_VARIANCE = 6.0**2


class Rings(nn.Module):
    """Near rings cover the seed and scale with it. Far ones spread out for `REACH_PX` beyond."""

    seed_radii: Tensor
    beyond_px: Tensor
    directions_xy: Tensor

    def __init__(self) -> None:
        super().__init__()
        near, far = ((torch.arange(count) + 0.5) / count for count in (_NEAR_RINGS, _FAR_RINGS))
        # One cell more at each end, so that a root on the seam is seen whole.
        angles_rad = torch.arange(-STRIDE, _ANGLES + STRIDE) * 2 * math.pi / _ANGLES
        for name, values in {
            "seed_radii": torch.cat([0.2 + 1.2 * near, torch.full_like(far, 1.4)]),
            "beyond_px": torch.cat([4 * near, 4 + REACH_PX * (0.4 * far + 0.6 * far**2)]),
            "directions_xy": torch.stack([angles_rad.cos(), angles_rad.sin()], 1),
        }.items():
            self.register_buffer(name, values, persistent=False)

    def forward(self, pixels: Tensor, xyxy: Tensor) -> Tensor:
        """The rings round each body in one picture, brought to one contrast."""
        half_wh = torch.stack([torch.as_tensor(pixels.shape[at]) for at in (3, 2)]).to(xyxy) / 2
        side = _ANGLES + 2 * STRIDE
        centres = (_centres_xy(xyxy) / half_wh - 1).repeat(1, side)[:, None]
        steps = (self.directions_xy / half_wh).flatten()
        radii_px = (seed_radius_px(xyxy) * self.seed_radii + self.beyond_px)[..., None]

        def sample(picture: Tensor, first: int, count: int) -> Tensor:
            # Clamped, because ONNX Runtime's own repeating of the border is three times slower.
            grid = (centres + radii_px[:, first : first + count] * steps).clamp(-0.995, 0.995)
            strip = functional.grid_sample(picture, grid.view(1, -1, side, 2), align_corners=False)
            return strip.reshape(3, -1, count, side)

        near = sample(pixels, 0, _NEAR_RINGS)
        # Far rings see the picture halved, so that a thin root cannot fall between two angles.
        far = sample(functional.avg_pool2d(pixels, 2), _NEAR_RINGS, _FAR_RINGS)
        rings = torch.cat([near, far], 2).transpose(0, 1)
        rings = rings - rings.mean((2, 3), keepdim=True)
        return rings * ((rings * rings).mean((1, 2, 3), keepdim=True) + _MIN_VARIANCE).rsqrt()

    def row_radii_px(self, xyxy: Tensor) -> Tensor:
        return seed_radius_px(xyxy) * self.seed_radii[::STRIDE] + self.beyond_px[::STRIDE]

    def places_xy(self, shares: Tensor, xyxy: Tensor) -> Tensor:
        """For maps of each seed's cells that sum to 1, their centres of weight in the picture."""
        reaches_px = (shares * self.row_radii_px(xyxy)[:, None, :, None]).sum(2)
        return _centres_xy(xyxy)[:, None] + reaches_px @ self.directions_xy[STRIDE:-STRIDE:STRIDE]

    def shares(self, places_xy: Tensor, xyxy: Tensor) -> Tensor:
        """The reverse of `places_xy`: each place shared out among the four cells round it."""
        offsets_xy, radii_px = places_xy - _centres_xy(xyxy)[:, None], self.row_radii_px(xyxy)
        beyond_px = offsets_xy.norm(dim=2)[..., None] - radii_px[:, None, :-1]
        passed = beyond_px / radii_px.diff()[:, None]
        rows = passed.clamp(0, 1).sum(2, keepdim=True) - torch.arange(ROWS).to(xyxy)
        turns = torch.atan2(offsets_xy[..., 1:], offsets_xy[..., :1]) / (2 * math.pi)
        columns = turns * COLUMNS - torch.arange(COLUMNS).to(xyxy)
        columns = (columns + COLUMNS / 2) % COLUMNS - COLUMNS / 2
        return (1 - rows.abs()).relu()[..., None] * (1 - columns.abs()).relu()[:, :, None]


def seed_radius_px(xyxy: Tensor) -> Tensor:
    return ((xyxy[:, 2:] - xyxy[:, :2]).amax(1, keepdim=True) / 2 - BOX_MARGIN_PX).clamp(min=5)


def wrap(cells: Tensor, columns: int) -> Tensor:
    """The map with so many columns of each end joined to the other, as they are on a ring."""
    # Joined with the channels last, as they lie in memory; otherwise training is a fifth slower.
    cells = cells.permute(0, 2, 3, 1)
    return torch.cat([cells[:, :, -columns:], cells, cells[:, :, :columns]], 2).permute(0, 3, 1, 2)


def _centres_xy(xyxy: Tensor) -> Tensor:
    return (xyxy[:, :2] + xyxy[:, 2:]) / 2
