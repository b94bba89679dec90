"""Augmented training batches. Batch n of a run is the same whenever it is asked for."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.utils.data import Dataset

from sproutwatch.util.images import read_rgb
from sproutwatch.vision.detections import Detections
from sproutwatch_trainer.datasets.sample import Sample
from sproutwatch_trainer.networks.box_head import Target
from sproutwatch_trainer.training.augment import cut_window, flip, relight
from sproutwatch_trainer.training.mask_augment import outlined_window
from sproutwatch_trainer.training.recipe import Recipe

_PLAIN_RADICLE_PX = 8

Batch = tuple[Tensor, list[Target]]
_Window = tuple[np.ndarray, tuple[np.ndarray, ...], np.ndarray]


@dataclass
class Batches(Dataset):
    """Indexed by stage and step. Each process has its own `rank`, and so its own pictures."""

    samples: list[Sample]
    recipe: Recipe
    side_px: int
    rank: int = 0
    mask_classes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        synthetic = np.array([sample.synthetic for sample in self.samples])
        self._chances = None
        if synthetic.any() and not synthetic.all():
            share = self.recipe.synthetic_share
            self._chances = np.where(
                synthetic, share / synthetic.sum(), (1 - share) / (~synthetic).sum()
            )

    def __getitem__(self, stage_and_step: tuple[int, int]) -> Batch:
        rng = np.random.default_rng((self.recipe.seed, *stage_and_step, self.rank))
        chosen = rng.choice(len(self.samples), self.recipe.batch_size, p=self._chances)
        pictures, targets = zip(
            *(self._augment(self.samples[at], rng) for at in chosen), strict=True
        )
        return torch.from_numpy(np.stack(pictures)), list(targets)

    def _augment(self, sample: Sample, rng: Generator) -> tuple[np.ndarray, Target]:
        window = self._boxed if sample.instances is None else self._outlined
        rgb, columns, kinds = window(read_rgb(sample.image), sample, rng)
        floats = [torch.tensor(column, dtype=torch.float32) for column in columns]
        return relight(rgb, rng), Target._make([*floats, torch.tensor(kinds, dtype=torch.int64)])

    def _boxed(self, rgb: np.ndarray, sample: Sample, rng: Generator) -> _Window:
        rgb, labels = cut_window(rgb, sample.labels, self.side_px, self.recipe.warp, rng)
        weights = _scene_weights(labels, self.side_px) if sample.synthetic else labels.scores
        # A point flips as a box of no size does.
        points = np.tile(labels.radicle_xy, 2).swapaxes(0, 1)
        rgb, boxes = flip(rgb, np.stack([labels.xyxy, labels.body_xyxy, *points]), rng)
        radicles = (
            np.full(len(labels), sample.synthetic),
            labels.radicle_px,
            boxes[2:, :, :2].swapaxes(0, 1),
        )
        nothing = np.empty((len(labels), 0))
        return rgb, (*boxes[:2], labels.germinated_p, weights, *radicles, nothing), nothing

    def _outlined(self, rgb: np.ndarray, sample: Sample, rng: Generator) -> _Window:
        rgb, xyxy, outlines_xy, names = outlined_window(
            rgb, sample, self.side_px, self.recipe.warp, rng
        )
        unknown = np.full(len(names), np.nan)
        kinds = np.array([self.mask_classes.index(name) for name in names])
        return rgb, (xyxy, xyxy, *[unknown] * 5, outlines_xy), kinds


def _scene_weights(labels: Detections, side_px: int) -> np.ndarray:
    """A scene knows of radicles that nobody could see, and has far more tiny ones than a dish.

    At full weight they would teach that any seed may well have germinated.
    """
    in_sight = (np.abs(labels.radicle_xy[:, 0] - side_px / 2) < side_px / 2 - 1).all(axis=1)
    weights = np.minimum(labels.radicle_px / _PLAIN_RADICLE_PX, 1) ** 0.7 * in_sight
    return np.where(labels.radicle_px > 0, weights, 1)
