"""The second opinion as the int8 ONNX file that the edge runs."""

import json
import logging
import tempfile
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch
from onnxruntime import quantization
from torch import Tensor, nn

from sproutwatch.errors import SproutwatchError
from sproutwatch.util.files import write_atomically
from sproutwatch.util.images import decode_rgb
from sproutwatch.vision.card import CARD_KEY
from sproutwatch.vision.finder import Finds, close_ups
from sproutwatch.vision.opinion import OPINION_INPUT, Opinions, SecondOpinion
from sproutwatch_trainer.opinion.network import OpinionNetwork
from sproutwatch_trainer.opinion.training import load_opinion
from sproutwatch_trainer.synthetic.lab_scenes import random_lab_scene
from sproutwatch_trainer.synthetic.real_seeds import RealParts

# Far from the small seeds that people give to `synth`, so these scenes were not trained on.
_SCENE_SEED, _SCENES = 990_002, 10
_MAX_MEAN_LOGIT_ERROR = 0.5


class _Answers(nn.Module):
    def __init__(self, network: OpinionNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, close_ups: Tensor) -> tuple[Tensor, ...]:
        return self.network(close_ups)[: len(Opinions._fields)]


def export_opinion(checkpoint: Path, out: Path) -> float:
    """Write it if rounding has changed its answers little, and return their mean change."""
    network, saved = load_opinion(checkpoint)
    checks = _check_close_ups()
    with tempfile.TemporaryDirectory() as folder:
        fp32, int8 = Path(folder, "fp32.onnx"), Path(folder, "int8.onnx")
        _trace(network, checks[:1], fp32)
        _quantise(fp32, int8)
        graph = onnx.load(int8)
        got = SecondOpinion(int8).ask(checks)
    with torch.no_grad():
        expected = network(torch.from_numpy(checks))
    error = float(np.abs(np.stack(got[:2]) - torch.stack(expected[:2]).numpy()).mean())
    if error > _MAX_MEAN_LOGIT_ERROR:
        raise SproutwatchError(f"int8 changes the log-odds by {error:.2f}; nothing written")
    onnx.helper.set_model_props(graph, {CARD_KEY: json.dumps({"recipe": saved["recipe"]})})
    write_atomically(out, graph.SerializeToString())
    return error


def _check_close_ups() -> np.ndarray:
    scenes = [random_lab_scene((_SCENE_SEED, index), 256, RealParts()) for index in range(_SCENES)]
    pictures = [(Finds(scene.labels), decode_rgb(scene.jpeg, "scene")) for scene in scenes]
    return np.stack([rgb for picture in pictures for rgb in close_ups(*picture)])


def _trace(network: OpinionNetwork, batch: np.ndarray, out: Path) -> None:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of timm's checks of the picture's size, which is fixed
        torch.onnx.export(
            _Answers(network).eval(),
            (torch.from_numpy(batch),),
            out,
            input_names=[OPINION_INPUT],
            output_names=Opinions._fields,
            opset_version=17,
            dynamo=False,
        )


def _quantise(fp32: Path, int8: Path) -> None:
    # The quantiser advises, through the root logger, a preparation that gains nothing here.
    logging.getLogger().setLevel(logging.ERROR)
    # With the weights' full range, sums overflow on x86 processors that have no VNNI.
    quantization.quantize_dynamic(fp32, int8, ["MatMul"], per_channel=True, reduce_range=True)
