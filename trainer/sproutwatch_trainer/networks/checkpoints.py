"""Saved weights, with what is needed to rebuild their network."""

import pickle
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch

from sproutwatch.errors import SproutwatchError
from sproutwatch.util.files import atomic_path
from sproutwatch_trainer.networks.rcnn import Architecture, SeedRCNN

SHIPPED_WEIGHTS = Path(__file__).parent.parent / "weights" / "germination.pt"
SHIPPED_MEASURING_WEIGHTS = SHIPPED_WEIGHTS.with_name("measuring.pt")


def save_checkpoint(
    path: Path, network: SeedRCNN, recipe: dict[str, Any], half: bool = False, **extra: Any
) -> None:
    weights = {
        name: value.half() if half and value.is_floating_point() else value
        for name, value in network.state_dict().items()
    }
    saved = {"architecture": asdict(network.architecture), "weights": weights, "recipe": recipe}
    with atomic_path(path) as partial, partial.open("wb") as file:
        torch.save(saved | extra, file)


def load_checkpoint(path: Path, dropout: float = 0.0) -> tuple[SeedRCNN, dict[str, Any]]:
    """The network in evaluation mode, and everything else that was saved with it."""
    try:
        saved = torch.load(path, map_location="cpu", weights_only=True)
        network = SeedRCNN(Architecture(**saved["architecture"] | {"dropout": dropout}), False)
        network.load_state_dict(saved.pop("weights"))
    except (pickle.UnpicklingError, RuntimeError, LookupError, TypeError, EOFError, ValueError):
        raise SproutwatchError(f"{path} is not a checkpoint written by sproutwatch-train") from None
    return network.eval(), saved
