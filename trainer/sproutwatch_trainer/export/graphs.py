"""ONNX graphs: traced from torch, and quantised."""

import io
import logging
import tempfile
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch
from onnxruntime import quantization

from sproutwatch_trainer.networks.rcnn import SeedRCNN


def trace(network: SeedRCNN, batch: np.ndarray) -> onnx.ModelProto:
    """`batch` should hold seeds: a graph traced on none has failed on pictures with some."""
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


class _Calibration(quantization.CalibrationDataReader):
    def __init__(self, batches: list[np.ndarray]) -> None:
        self._inputs = ({"image": batch} for batch in batches)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self._inputs, None)


def quantise(fp32: Path, batches: list[np.ndarray]) -> onnx.ModelProto:
    """Static int8, with ranges calibrated on `batches`."""
    # The quantiser advises, through the root logger, a preparation that R-CNN graphs fail.
    logging.getLogger().setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as folder:
        int8 = Path(folder, "int8.onnx")
        quantization.quantize_static(
            onnx.load(fp32),
            int8,
            _Calibration(batches),
            nodes_to_quantize=_robust_convolutions(onnx.load(fp32).graph),
            op_types_to_quantize=["Conv", "Relu"],
            per_channel=True,
            # With signed ones ONNX Runtime leaves some layers in fp32, and is slower than before.
            activation_type=quantization.QuantType.QUInt8,
        )
        return onnx.load(int8)


def _robust_convolutions(graph: onnx.GraphProto) -> list[str]:
    """Box arithmetic needs its digits, and so do MobileNet's narrow stages."""
    mobile = (f"/backbone/{part}" for part in ("body.", "lateral", "finest", "fuse"))
    fragile = ("/rpn/", "/head/", *mobile)
    return [
        node.name
        for node in graph.node
        if node.op_type in ("Conv", "Relu") and not node.name.startswith(fragile)
    ]
