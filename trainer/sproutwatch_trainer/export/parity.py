"""Whether an ONNX graph gives the detections of the network it came from.

Rounding differs between the runtimes, so a near tie at the score cut or in the suppression of
repeats can fall either way. Such a tie is luck, and is gone when the picture's grain changes;
a fault in the graph stays. So the tolerances are tight, and a picture gets several tries.
"""

from collections.abc import Iterator

import numpy as np
import onnxruntime

from sproutwatch.errors import SproutwatchError
from sproutwatch.util.images import decode_rgb
from sproutwatch.vision.card import OUTPUTS
from sproutwatch_trainer.networks.rcnn import SeedRCNN
from sproutwatch_trainer.networks.torch_model import TorchSession
from sproutwatch_trainer.synthetic.scenes import random_scene

_PX_TOLERANCE = 0.1
_SCORE_TOLERANCE = 0.005
_TRIES = 5
# A barely trained network has hundreds of doubtful boxes, and some of them tie in every picture.
_DOUBTFUL_SCORE, _DOUBTFUL_SHARE_EXCUSED = 0.75, 0.05

Outputs = dict[str, np.ndarray]


def check_pictures(side_px: int) -> list[np.ndarray]:
    """Empty, populated, oblong, empty: in one session that order has crashed exported R-CNNs."""
    # With no grain at all, every score ties.
    empty = np.random.default_rng(0).integers(65, 75, (side_px, side_px, 3), np.uint8)
    scenes = [decode_rgb(random_scene((99, n), side_px).jpeg, "scene") for n in range(3)]
    return [empty, *scenes, scenes[0][: side_px // 2, side_px // 8 :], empty]


def check_agreement(network: SeedRCNN, content: bytes, batches: list[np.ndarray]) -> None:
    sessions = (
        TorchSession(network),
        onnxruntime.InferenceSession(content, providers=["CPUExecutionProvider"]),
    )

    def outputs(batch: np.ndarray) -> Iterator[Outputs]:
        for session in sessions:
            yield dict(zip(network.outputs, session.run(None, {"image": batch}), strict=True))

    for batch in batches:
        if not any(agree(*outputs(variant)) for variant in _regrained(batch)):
            raise SproutwatchError("the ONNX model disagrees with its checkpoint; nothing written")


def agree(expected: Outputs, got: Outputs) -> bool:
    """Rows are paired by their boxes, since nearly equal scores may come in either order."""
    for one, other in ((expected, got), (got, expected)):
        doubtful, unmatched = one["scores"] < _DOUBTFUL_SCORE, ~_has_twin(one, other)
        excused = int(_DOUBTFUL_SHARE_EXCUSED * doubtful.sum())
        if (unmatched & ~doubtful).any() or unmatched.sum() > excused:
            return False
    return True


def _has_twin(one: Outputs, other: Outputs) -> np.ndarray:
    bodies = OUTPUTS[-1]
    if not len(other[bodies]):
        return np.zeros(len(one[bodies]), bool)
    nearest = np.abs(one[bodies][:, None] - other[bodies]).max(axis=2).argmin(axis=1)
    alike = np.ones(len(nearest), bool)
    for name, values in one.items():
        tolerance = _PX_TOLERANCE if name.endswith(("boxes", "_px", "_xy")) else _SCORE_TOLERANCE
        close = np.abs(values - other[name][nearest]) <= tolerance
        alike &= close.all(axis=tuple(range(1, close.ndim)))
    return alike


def _regrained(batch: np.ndarray) -> Iterator[np.ndarray]:
    yield batch
    rng = np.random.default_rng(0)
    for _ in range(_TRIES - 1):
        yield (batch + rng.integers(-2, 3, batch.shape)).clip(0, 255).astype(np.uint8)
