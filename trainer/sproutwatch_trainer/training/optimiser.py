"""One stage's optimiser, and a step of it."""

import math
from typing import Any

import torch
from torch import Tensor, nn

from sproutwatch.errors import SproutwatchError
from sproutwatch_trainer.networks.box_head import Target
from sproutwatch_trainer.networks.rcnn import SeedRCNN
from sproutwatch_trainer.training.batches import Batch
from sproutwatch_trainer.training.distributed import ProcessGroup
from sproutwatch_trainer.training.recipe import Stage


class DivergedError(SproutwatchError):
    pass


class _StageLosses(nn.Module):
    """Gradients are averaged over processes only for what `forward` computes."""

    def __init__(self, network: SeedRCNN, stage: Stage) -> None:
        super().__init__()
        self.network = network.requires_grad_(stage.part in ("heads", "detector"))
        network.backbone.body.requires_grad_(stage.part == "detector")
        if network.look:
            network.look.requires_grad_(stage.part == "look")
        self._losses = network.look_losses if stage.part == "look" else network.detector_losses

    def forward(self, rgb: Tensor, targets: list[Target]) -> dict[str, Tensor]:
        return self._losses(rgb, targets)


class StageOptimiser:
    def __init__(self, network: SeedRCNN, stage: Stage, group: ProcessGroup) -> None:
        self._stage, self._group, self._half_type = stage, group, group.half_type
        self._losses = group.wrap_ddp(_StageLosses(network, stage))
        self._weights = [weight for weight in network.parameters() if weight.requires_grad]
        self._optimiser = torch.optim.AdamW(self._weights, weight_decay=0.02, fused=True)
        self._scaler = torch.GradScaler(group.device.type, enabled=self._half_type == torch.float16)

    def state(self) -> dict[str, Any]:
        return {"optimiser": self._optimiser.state_dict(), "scaler": self._scaler.state_dict()}

    def restore(self, state: dict[str, Any]) -> None:
        self._optimiser.load_state_dict(state["optimiser"])
        if state["scaler"]:
            self._scaler.load_state_dict(state["scaler"])

    def learn(self, batch: Batch, step: int) -> float:
        """Take a step; return its loss, averaged over the processes."""
        loss = self._loss(*batch)
        mean_loss = self._group.mean(loss)
        if not math.isfinite(mean_loss):
            raise DivergedError(
                f"the loss became {mean_loss} at {self._stage.part} step {step + 1}; "
                "try a lower --learning-rate"
            )
        rate = self._stage.learning_rate * schedule(step, self._stage.steps)
        self._optimiser.param_groups[0]["lr"] = rate
        self._optimiser.zero_grad()
        self._scaler.scale(loss).backward()
        self._scaler.unscale_(self._optimiser)
        nn.utils.clip_grad_norm_(self._weights, 5.0)
        self._scaler.step(self._optimiser)
        self._scaler.update()
        return mean_loss

    def _loss(self, rgb: Tensor, targets: list[Target]) -> Tensor:
        device = self._group.device
        targets = [Target(*(column.to(device) for column in target)) for target in targets]
        self._losses.train()
        with torch.autocast(device.type, self._half_type, enabled=self._half_type is not None):
            losses = self._losses(rgb.to(device), targets)
        return torch.stack([loss.float() for loss in losses.values()]).sum()


def schedule(step: int, steps: int) -> float:
    warm_up = min(1, (step + 1) / min(100, steps / 10 + 1))
    return warm_up * (0.505 + 0.495 * math.cos(math.pi * step / steps))
