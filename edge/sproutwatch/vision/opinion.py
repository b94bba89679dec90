"""The second opinion: a large pretrained network that judges close-ups of what was found."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sproutwatch.vision.runtime import open_session

SHIPPED_OPINION = Path(__file__).parent.parent / "models" / "opinion.onnx"
OPINION_INPUT = "close_ups"


class Opinions(NamedTuple):
    """One row a close-up. `features` are what the network made of it, for others to learn from."""

    seed_logits: np.ndarray
    germinated_logits: np.ndarray
    features: np.ndarray


class SecondOpinion:
    """Threads may share it. It is quantised for a CPU, and always runs on one."""

    def __init__(self, path: Path | None = None, threads: int = 0) -> None:
        path = path or SHIPPED_OPINION
        content = path.read_bytes()
        self.id = f"opinion-{hashlib.sha256(content).hexdigest()[:8]}"
        self._session = open_session(content, path, threads)

    def ask(self, close_ups: Iterable[np.ndarray]) -> Opinions:
        """One at a time: a batch shares its rounding, so one seed's answer would sway another's."""
        answers = [self._session.run(None, {OPINION_INPUT: rgb[None]}) for rgb in close_ups]
        if not answers:
            return Opinions(np.empty(0), np.empty(0), np.empty((0, 0)))
        return Opinions(*map(np.concatenate, zip(*answers, strict=True)))
