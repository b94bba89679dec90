"""Training in stages, each with its own schedule. An interrupted run goes on where it stopped."""

import math
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import torch

from sproutwatch_trainer.datasets.sample import Sample
from sproutwatch_trainer.networks.checkpoints import load_checkpoint, save_checkpoint
from sproutwatch_trainer.networks.rcnn import Architecture, SeedRCNN
from sproutwatch_trainer.training.batches import make_batch

_STEPS_A_CHECKPOINT = 200


@dataclass(frozen=True)
class Stage:
    """`heads` leaves the backbone frozen, `detector` frees it, `look` trains the second look."""

    part: Literal["heads", "detector", "look"]
    steps: int
    learning_rate: float


@dataclass(frozen=True)
class Recipe:
    stages: tuple[Stage, ...]
    batch_size: int = 8
    seed: int = 0


def fit(
    samples: list[Sample],
    recipe: Recipe,
    out: Path,
    on_step: Callable[[Stage, int, dict[str, float]], None],
    start: Path | None = None,
) -> None:
    torch.manual_seed(recipe.seed)
    network = load_checkpoint(start)[0] if start else SeedRCNN(Architecture(), pretrained=True)
    network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    for number, stage in enumerate(recipe.stages):
        network.train().requires_grad_(True)
        network.backbone.body.requires_grad_(stage.part != "heads")
        optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.02, fused=True)
        losses_of = network.look_losses if stage.part == "look" else network.detector_losses
        for step in range(stage.steps):
            rng = np.random.default_rng((recipe.seed, number, step))
            with torch.autocast("cpu", torch.bfloat16):
                losses = losses_of(*make_batch(samples, recipe.batch_size, rng))
            if not losses:
                continue
            optimiser.param_groups[0]["lr"] = stage.learning_rate * _schedule(step, stage.steps)
            optimiser.zero_grad()
            torch.stack(list(losses.values())).sum().backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 5.0)
            optimiser.step()
            on_step(stage, step, {name: loss.item() for name, loss in losses.items()})
            if (step + 1) % _STEPS_A_CHECKPOINT == 0 or step + 1 == stage.steps:
                save_checkpoint(out / "last.pt", network, asdict(recipe))


def _schedule(step: int, steps: int) -> float:
    warm_up = min(1, (step + 1) / min(100, steps / 10 + 1))
    return warm_up * (0.505 + 0.495 * math.cos(math.pi * step / steps))
