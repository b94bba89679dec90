"""Everything that decides what a training run does. It imports no torch, so help is quick."""

from dataclasses import dataclass
from typing import Literal

from sproutwatch.errors import SproutwatchError

SLIM_BACKBONE, EDGE_BACKBONE = EDGE_BACKBONES = ("slim", "edge")
# The paper's four, as timm names them. timm has no Inception v2; v3 is the nearest.
PAPER_BACKBONES = {
    "resnet50": "resnet50.a1_in1k",
    "resnet101": "resnet101.a1_in1k",
    "inception": "inception_v3.tf_in1k",
    "inception-resnet-v2": "inception_resnet_v2.tf_in1k",
}
BACKBONES = (*EDGE_BACKBONES, *PAPER_BACKBONES)
FRESH_STARTS = ("imagenet", "coco", "random")


@dataclass(frozen=True)
class Stage:
    """`heads` leaves the backbone frozen, `detector` frees it; `look` is the second look."""

    part: Literal["heads", "detector", "look"]
    steps: int
    learning_rate: float


@dataclass(frozen=True)
class Recipe:
    """`start` is one of `FRESH_STARTS`, `shipped`, or a checkpoint's path.

    None stands for the default that suits the backbone and the start.
    """

    backbone: str | None = None
    start: str = "imagenet"
    head_steps: int = 60
    detector_steps: int | None = None
    look_steps: int | None = None
    learning_rate: float | None = None
    dropout: float = 0.1
    batch_size: int = 8
    window_px: int | None = None
    warp: bool = True
    synthetic_share: float = 0.3
    validate_every: int = 200
    validation_pictures: int = 300
    seed: int = 0

    def __post_init__(self) -> None:
        if self.backbone not in (None, *BACKBONES):
            raise SproutwatchError(
                f"unknown backbone {self.backbone!r}; choose from {', '.join(BACKBONES)}"
            )
        if self.start == "coco" and self.backbone != "resnet50":
            raise SproutwatchError("there are COCO weights only for --backbone resnet50")
        if self.window_px is not None and (self.window_px % 32 or self.window_px < 64):
            raise SproutwatchError("--window must be a multiple of 32, and at least 64")
        if self.learning_rate is not None and not 0 < self.learning_rate < 1:
            raise SproutwatchError("--learning-rate must lie between 0 and 1")

    @property
    def fine_tunes(self) -> bool:
        return self.start not in FRESH_STARTS

    def side_px(self, backbone: str) -> int:
        return self.window_px or (256 if backbone in EDGE_BACKBONES else 448)

    def stages(self, backbone: str, second_look: bool) -> list[Stage]:
        if self.look_steps and not second_look:
            raise SproutwatchError("this network has no second look for --look-steps to train")
        detector_steps, look_steps, rate = self._defaults(backbone)
        rate = self.learning_rate or rate
        stages = [
            Stage("heads", self.head_steps, rate),
            Stage("detector", _given(self.detector_steps, detector_steps), rate),
            Stage("look", second_look * _given(self.look_steps, look_steps), rate),
        ]
        if not any(stage.steps for stage in stages):
            raise SproutwatchError("there is nothing to train: every stage has 0 steps")
        return stages

    def _defaults(self, backbone: str) -> tuple[int, int, float]:
        """Steps of the detector and of the second look, and the learning rate."""
        if backbone not in EDGE_BACKBONES:
            return (1000 if self.fine_tunes else 10_000), 0, 2e-4
        return (300, 600, 6e-4) if self.fine_tunes else (1200, 3000, 3e-3)


def _given(steps: int | None, default: int) -> int:
    return default if steps is None else steps
