"""Fine-tuning the second opinion. An interrupted run goes on where it stopped."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from sproutwatch.errors import SproutwatchError
from sproutwatch.util.files import atomic_path
from sproutwatch_trainer.datasets.sample import Sample
from sproutwatch_trainer.networks.box_head import class_loss
from sproutwatch_trainer.opinion.examples import Example, Find, example_of, find_in_scenes
from sproutwatch_trainer.opinion.network import FROZEN_BLOCKS, PRETRAINED, OpinionNetwork
from sproutwatch_trainer.progress import tracked
from sproutwatch_trainer.training.distributed import ProcessGroup
from sproutwatch_trainer.training.optimiser import schedule

CHECKPOINT = "opinion.pt"
_SAVE_EVERY_STEPS = 200
# Each block learns this much slower than the one after it, and the new heads so much faster.
_BLOCK_RATE_SHARE, _HEAD_RATE_TIMES = 0.85, 8


@dataclass(frozen=True)
class OpinionRecipe:
    """`real_share` of each batch comes from real photos, where there are any."""

    steps: int
    learning_rate: float
    batch_size: int = 32
    real_share: float = 0.5
    seed: int = 0


def load_opinion(path: Path) -> tuple[OpinionNetwork, dict[str, Any]]:
    """The network in evaluation mode, and everything else that was saved with it."""
    saved = torch.load(path, map_location="cpu", weights_only=True)
    network = OpinionNetwork(pretrained=False)
    network.load_state_dict(saved.pop("weights"))
    return network.eval(), saved


def fit_opinion(
    scenes: list[Sample],
    real: list[list[Find]],
    recipe: OpinionRecipe,
    start: Path | None,
    out: Path,
    group: ProcessGroup,
) -> Path:
    """Train from `start`, or from DINOv2's own weights. Each list of `real` is asked as often."""
    network, earlier = load_opinion(start) if start else (OpinionNetwork(pretrained=True), {})
    stage = asdict(recipe) | {"scenes": len(scenes), "real_finds": sum(map(len, real))}
    record = {
        "pretrained": PRETRAINED,
        "stages": [*earlier.get("recipe", {}).get("stages", []), stage],
    }
    path = out / CHECKPOINT
    saved: dict[str, Any] = {}
    if path.exists():
        network, saved = load_opinion(path)
        if saved["recipe"] != record:
            raise SproutwatchError(f"{out} holds another run; choose another --out")
    optimiser = _optimiser(network.to(group.device), recipe.learning_rate)
    if saved:
        optimiser.load_state_dict(saved["optimiser"])
    losses = saved.get("losses", [])
    steps = range(len(losses), recipe.steps)
    bar = tracked(steps, "second opinion", initial=steps.start, total=recipe.steps)
    for step in bar:
        for part in optimiser.param_groups:
            part["lr"] = part["peak_lr"] * schedule(step, recipe.steps)
        losses.append(_learn(network, optimiser, _batch(scenes, real, recipe, step), group))
        bar.set_postfix(loss=np.mean(losses[-50:], axis=0).round(3), refresh=False)
        if (step + 1) % _SAVE_EVERY_STEPS == 0 or step + 1 == recipe.steps:
            state = {"weights": network.state_dict(), "optimiser": optimiser.state_dict()}
            with atomic_path(path) as partial, partial.open("wb") as file:
                torch.save(state | {"recipe": record, "losses": losses}, file)
    return path


def _optimiser(network: OpinionNetwork, learning_rate: float) -> torch.optim.Optimizer:
    blocks = list(network.vit.blocks[FROZEN_BLOCKS:])[::-1]
    shares = [(block, _BLOCK_RATE_SHARE**depth) for depth, block in enumerate(blocks)]
    shares += [(head, _HEAD_RATE_TIMES) for head in (network.answers, network.radicle)]
    parts = [
        {"params": list(module.parameters()), "peak_lr": share * learning_rate}
        for module, share in [*shares, (network.vit.norm, 1)]
    ]
    return torch.optim.AdamW(parts, weight_decay=0.02, fused=True)


def _batch(
    scenes: list[Sample], real: list[list[Find]], recipe: OpinionRecipe, step: int
) -> list[Tensor]:
    """The columns of `Example`. Batch n of a run is the same whenever it is asked for."""
    rng, examples = np.random.default_rng((recipe.seed, step)), []
    for _ in range(recipe.batch_size):
        if real and rng.random() < recipe.real_share:
            finds = real[rng.integers(len(real))]
            examples.append(example_of(rng, finds[rng.integers(len(finds))]))
        else:
            examples.append(example_of(rng, find_in_scenes(rng, scenes)))
    close_ups, *truth = (np.stack(column) for column in zip(*examples, strict=True))
    return [torch.from_numpy(close_ups), *(torch.from_numpy(column).float() for column in truth)]


def _learn(
    network: OpinionNetwork,
    optimiser: torch.optim.Optimizer,
    batch: list[Tensor],
    group: ProcessGroup,
) -> list[float]:
    """Take a step, and return its losses: seed, class and radicle."""
    truth: Any = Example._make(column.to(group.device) for column in batch)
    in_bf16 = group.half_type == torch.bfloat16
    with torch.autocast(group.device.type, torch.bfloat16, enabled=in_bf16):
        answer = network.train()(truth.close_up)
    losses = [
        class_loss(answer.seed_logits, truth.is_seed),
        1.5 * class_loss(answer.germinated_logits, truth.germinated, truth.class_weight),
        4 * class_loss(answer.radicle_logits, truth.radicle_patches),
    ]
    optimiser.zero_grad()
    torch.stack(losses).sum().backward()
    nn.utils.clip_grad_norm_(network.parameters(), 2.0)
    optimiser.step()
    return [loss.item() for loss in losses]
