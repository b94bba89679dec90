"""From a checkpoint to an ONNX file that the edge runs, and that agrees with the checkpoint."""

import io
import warnings
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import torch

from sproutwatch.errors import SproutwatchError
from sproutwatch.files import write_atomically
from sproutwatch.images import decode_rgb
from sproutwatch.scenes.single import random_scene
from sproutwatch.vision.card import CARD_KEY, DISH_CROP_PX, ModelCard
from sproutwatch.vision.model import pad_for_model
from sproutwatch_trainer.networks.checkpoints import load_checkpoint
from sproutwatch_trainer.networks.rcnn import SeedRCNN

_BOX_TOLERANCE_PX = 0.1
_SCORE_TOLERANCE = 0.005


def export_model(checkpoint: Path, out: Path, name: str) -> None:
    """Nothing is written unless ONNX Runtime and torch give the same detections."""
    network, saved = load_checkpoint(checkpoint)
    card = ModelCard(name=name, recipe=saved["recipe"])
    batches = [pad_for_model(rgb, card.size_multiple_px) for rgb in _check_pictures()]
    graph = _trace(network, batches[1])
    onnx.helper.set_model_props(graph, {CARD_KEY: card.model_dump_json()})
    content = graph.SerializeToString()
    check_agreement(network, content, batches)
    write_atomically(out, content)


def check_agreement(network: SeedRCNN, content: bytes, batches: list[np.ndarray]) -> None:
    session = onnxruntime.InferenceSession(content, providers=["CPUExecutionProvider"])
    for batch in batches:
        with torch.no_grad():
            expected = [output.numpy() for output in network(torch.from_numpy(batch))]
        if not _agree(expected, session.run(None, {"image": batch})):
            raise SproutwatchError("the ONNX model disagrees with its checkpoint; nothing written")


def _check_pictures() -> list[np.ndarray]:
    """Empty, then populated, in one session: that order has crashed exported R-CNNs."""
    # With no grain at all, scores tie, and the two runtimes break ties differently.
    empty = np.random.default_rng(0).integers(65, 75, (DISH_CROP_PX, DISH_CROP_PX, 3), np.uint8)
    scenes = [decode_rgb(random_scene((99, n), DISH_CROP_PX).jpeg, "scene") for n in range(3)]
    return [empty, *scenes, scenes[0][100:400, 50:550], empty]


def _trace(network: SeedRCNN, batch: np.ndarray) -> onnx.ModelProto:
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        # The tracer warns of every Python branch; `check_agreement` tests that none matters.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            network,
            (torch.from_numpy(batch),),
            buffer,  # type: ignore[arg-type]
            input_names=["image"],
            output_names=network.outputs,
            dynamic_axes={"image": {1: "height", 2: "width"}}
            | {name: {0: "seeds"} for name in network.outputs},
            opset_version=17,
            dynamo=False,  # the newer exporter cannot follow torchvision's R-CNN code
        )
    return onnx.load_from_string(buffer.getvalue())


def _agree(expected: list[np.ndarray], got: list[np.ndarray]) -> bool:
    """Rows are paired by their boxes, since nearly equal scores may come in either order."""
    if len(expected[1]) != len(got[1]):
        return False
    nearest = np.abs(expected[3][:, None] - got[3][None]).max(axis=2).argmin(axis=1)
    tolerances = (_BOX_TOLERANCE_PX, _SCORE_TOLERANCE, _SCORE_TOLERANCE, *[_BOX_TOLERANCE_PX] * 2)
    return all(
        np.allclose(want, have[nearest], rtol=0, atol=tolerance)
        for want, have, tolerance in zip(expected, got, tolerances, strict=False)
    )
