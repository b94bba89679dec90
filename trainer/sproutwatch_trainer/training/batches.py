"""Augmented training batches. Batch n of a run is the same whenever it is asked for."""

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from sproutwatch.images import read_rgb
from sproutwatch_trainer.datasets.sample import Sample
from sproutwatch_trainer.networks.box_head import Target


def make_batch(samples: list[Sample], size: int, rng: Generator) -> tuple[Tensor, list[Target]]:
    pairs = [_augment(samples[index], rng) for index in rng.integers(len(samples), size=size)]
    return torch.from_numpy(np.stack([rgb for rgb, _ in pairs])), [target for _, target in pairs]


def _augment(sample: Sample, rng: Generator) -> tuple[np.ndarray, Target]:
    rgb, labels = read_rgb(sample.image), sample.labels
    boxes = np.stack([labels.xyxy, labels.body_xyxy])
    for _ in range(2):
        if rng.random() < 0.5:
            rgb = cv2.flip(rgb, 1)
            boxes = boxes[..., [2, 1, 0, 3]] * (-1, 1, -1, 1) + np.tile((rgb.shape[1], 0), 2)
        rgb, boxes = cv2.transpose(rgb), boxes[..., [1, 0, 3, 2]]
    if rng.random() < 0.5:
        rgb, boxes = cv2.transpose(rgb), boxes[..., [1, 0, 3, 2]]
    xyxy, body_xyxy = torch.tensor(boxes, dtype=torch.float32)
    germinated, radicle_px = torch.tensor(labels.germinated_p), torch.tensor(labels.radicle_px)
    return _relight(rgb, rng), Target(xyxy, body_xyxy, germinated, radicle_px)


def _relight(rgb: np.ndarray, rng: Generator) -> np.ndarray:
    levels = np.linspace(0, 1, 256)[:, None] ** np.exp(rng.normal(0, 0.12))
    curve = levels * rng.uniform(0.75, 1.1) * rng.normal(1, 0.04, 3) + rng.uniform(-0.03, 0.1)
    rgb = cv2.LUT(rgb, np.round(255 * curve.clip(0, 1)).astype(np.uint8)[None])
    return cv2.GaussianBlur(rgb, (0, 0), rng.uniform(0.3, 0.8)) if rng.random() < 0.2 else rgb
