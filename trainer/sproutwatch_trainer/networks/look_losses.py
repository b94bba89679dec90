"""What the second look is taught."""

import torch
from torch import Tensor
from torch.nn import functional

from sproutwatch.vision.detections import BOX_MARGIN_PX, RADICLE_POINTS
from sproutwatch_trainer.networks.box_head import Target, class_loss
from sproutwatch_trainer.networks.polar import REACH_PX
from sproutwatch_trainer.networks.second_look import RadicleOutputs, SecondLook

OUTWARD = (-1.0, -1.0, 1.0, 1.0)
# So much of a root lies within the rings. Of a longer one it is only taught that it is long.
TRACED_PX, _LONGEST_PX = 82.0, 100.0


def look_losses(look: SecondLook, pixels: Tensor, targets: list[Target]) -> dict[str, Tensor]:
    truth = Target(*(torch.cat(column) for column in zip(*targets, strict=True)))
    if not len(truth.germinated):  # other processes wait for this one's gradients all the same
        return {"look": 0 * torch.stack([weights.sum() for weights in look.parameters()]).sum()}
    bodies = [_jitter(target.body_xyxy) for target in targets]
    xyxy, pictures = torch.cat(bodies), zip(pixels.split(1), bodies, strict=True)
    radicles = look(torch.cat([look.rings(one, own) for one, own in pictures if len(own)]), xyxy)
    growth_px = ((truth.xyxy - truth.body_xyxy) * xyxy.new_tensor(OUTWARD)).clamp(max=REACH_PX)
    path_xy = _traced_part(truth.radicle_xy, truth.radicle_px)
    inside = (path_xy > 0) & (path_xy < xyxy.new_tensor(pixels.shape[:1:-1]))
    known = (truth.radicle_px > 0) & inside.all(2).all(1)
    return {
        "look": 2 * class_loss(radicles.logits, truth.germinated, truth.class_weights),
        "growth": functional.smooth_l1_loss(radicles.growth_px, growth_px, beta=2) / 20,
    } | _radicle_losses(
        RadicleOutputs(*(column[known] for column in radicles)),
        look.rings.shares(path_xy[known], xyxy[known]).flatten(2),
        truth.radicle_px[known].clamp(max=_LONGEST_PX),
        truth.exact[known],
    )


def _radicle_losses(
    radicles: RadicleOutputs, shares: Tensor, true_px: Tensor, exact: Tensor
) -> dict[str, Tensor]:
    surprise = -(shares * radicles.trace).sum(2)
    off_px = functional.smooth_l1_loss(radicles.radicle_px, true_px, reduction="none")
    off_at_tip_px = (shares[:, -1] * (radicles.lengths_px - true_px[:, None]).abs()).sum(1)
    losses = {
        "trace": 0.15 * (surprise.mean(1) + surprise[:, -1]),
        "length": (off_px + off_at_tip_px) / 30,
        # The likelihood of a Laplace distribution, which is best where it states the mean error.
        # Against its own estimates it would learn that it never errs.
        "error": 0.1
        * exact
        * ((off_px.detach() + 0.5) / radicles.error_px + radicles.error_px.log()),
    }
    return {name: loss.sum() / max(len(loss), 1) for name, loss in losses.items()}


def _traced_part(radicle_xy: Tensor, radicle_px: Tensor) -> Tensor:
    """The same number of points, over no more than the first `TRACED_PX`."""
    points = torch.arange(RADICLE_POINTS).to(radicle_xy)
    wanted = points * (TRACED_PX / radicle_px).clamp(max=1)[:, None]
    shares = (1 - (wanted[..., None] - points).abs()).relu()
    return (shares[..., None] * radicle_xy[:, None]).sum(2)


def _jitter(xyxy: Tensor) -> Tensor:
    """Boxes as far off as the detector's will be."""
    sizes_px = (xyxy[:, 2:] - xyxy[:, :2] - BOX_MARGIN_PX).repeat(1, 2)
    return xyxy + 0.025 * sizes_px * torch.randn_like(xyxy)
