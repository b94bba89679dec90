"""A torch network behind the edge's `Model`, so that it is scored as its export will be."""

from typing import Any

import numpy as np
import torch

from sproutwatch.vision.card import ModelCard
from sproutwatch.vision.model import Model
from sproutwatch_trainer.networks.rcnn import SeedRCNN

# Two heads agree on a real seed, so nearly all score far above this.
_MIN_MASK_SCORE = 0.7


def card_for(network: SeedRCNN, name: str, recipe: dict[str, Any]) -> ModelCard:
    card = ModelCard(name=name, recipe=recipe, size_multiple_px=network.backbone.size_multiple_px)
    if classes := network.architecture.mask_classes:
        card.task, card.classes, card.min_score = "measuring", classes, _MIN_MASK_SCORE
    return card


class TorchSession:
    """Answers as an ONNX Runtime session does."""

    def __init__(self, network: SeedRCNN) -> None:
        self._network = network

    def run(self, _outputs: None, inputs: dict[str, np.ndarray]) -> list[np.ndarray]:
        rgb = torch.tensor(inputs["image"], device=self._network.mean.device)
        with torch.no_grad():
            return [output.cpu().numpy() for output in self._network.eval()(rgb)]


class TorchModel(Model):
    def __init__(self, network: SeedRCNN) -> None:
        self._session = TorchSession(network)
        self._outputs = network.outputs
        self.card = card_for(network, "checkpoint", {})
