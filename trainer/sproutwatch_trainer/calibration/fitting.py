"""Fitting an onset model to seeds' courses by maximum likelihood, and scoring one."""

from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from sproutwatch.germination.onset_signs import SIGNS, onset_signs
from sproutwatch.germination.onsets import OnsetModel, find_onset
from sproutwatch_trainer.calibration.courses import Course
from sproutwatch_trainer.calibration.variants import vary

_VARIANTS_A_DISH = 12
# Small networks that are fitted apart and then averaged waver less than one on unlike seeds.
_NETWORKS, _UNITS = 4, 16
_EPOCHS, _BATCH, _LEARNING_RATE, _WEIGHT_DECAY = 20, 256, 1e-2, 0.1
# The shares of bare seeds' pictures that read above a faint sign, and above a plain radicle.
_FAINT_SHARE, _PLAIN_SHARE = 0.15, 0.025
_DECIMALS = 4


class OnsetScore(NamedTuple):
    """Shares: of `seeds`, the final calls that are right; of those, onsets within a picture."""

    seeds: int
    right_calls: float
    within_a_picture: float


def fit_onset_model(dishes: list[list[Course]]) -> OnsetModel:
    rng = np.random.default_rng(0)
    drawn = [course for dish in dishes for course in dish]
    varied = [course for dish in dishes * _VARIANTS_A_DISH for course in vary(rng, dish)]
    signs, present, answers = _tensors(drawn + varied)
    mean, spread = signs[present].mean(dim=0), signs[present].std(dim=0) + 1e-3
    signs = (signs - mean) / spread
    layers = [_fit_network(signs, present, answers, seed) for seed in range(_NETWORKS)]

    # Side by side the networks are one, and the signs' scaling folds into its weights.
    weights = torch.cat([hidden.weight for hidden, _ in layers]) / spread
    biases = torch.cat([hidden.bias for hidden, _ in layers]) - weights @ mean
    outputs = torch.cat([output.weight[0] for _, output in layers]) / _NETWORKS
    offset = sum(output.bias.item() for _, output in layers) / _NETWORKS
    bare_logits, bare_rises = _bare_readings(drawn)
    return OnsetModel(
        weights=dict(zip(SIGNS, map(_rounded, weights.T), strict=True)),
        biases=_rounded(biases),
        outputs=_rounded(outputs),
        offset=round(offset, _DECIMALS),
        bare_logit=_passed_by(_FAINT_SHARE, bare_logits),
        bare_rise=_passed_by(_FAINT_SHARE, bare_rises),
        plain_logit=_passed_by(_PLAIN_SHARE, bare_logits),
    )


def score_onset_model(model: OnsetModel, courses: list[Course]) -> OnsetScore:
    right, near = [], []
    for course in courses:
        index = find_onset(course.evidence, model).index
        germinated = course.first_germinated < len(course.evidence.hours)
        right.append(germinated == (index is not None))
        if germinated and index is not None:
            near.append(abs(index - course.first_germinated) <= 1)
    return OnsetScore(len(courses), sum(right) / len(right), sum(near) / max(len(near), 1))


def _tensors(courses: list[Course]) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """Signs by seed and observation, which of those exist, and the true one: the last for none."""
    counts = np.array([len(course.evidence.hours) for course in courses])
    signs = np.zeros((len(courses), counts.max(), len(SIGNS)), np.float32)
    for row, course in enumerate(courses):
        signs[row, : counts[row]] = np.column_stack(list(onset_signs(course.evidence).values()))
    indices = np.array([course.first_germinated for course in courses])
    present = np.arange(counts.max()) < counts[:, None]
    answers = np.where(indices < counts, indices, counts.max())
    return torch.from_numpy(signs), torch.from_numpy(present), torch.from_numpy(answers)


def _fit_network(
    signs: torch.Tensor, present: torch.Tensor, answers: torch.Tensor, seed: int
) -> tuple[nn.Linear, nn.Linear]:
    torch.manual_seed(seed)
    hidden, output = nn.Linear(len(SIGNS), _UNITS), nn.Linear(_UNITS, 1)
    network = nn.Sequential(hidden, nn.ReLU(), output)
    batches = [batch for _ in range(_EPOCHS) for batch in torch.randperm(len(signs)).split(_BATCH)]
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=_WEIGHT_DECAY)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _LEARNING_RATE, len(batches))
    for batch in batches:
        log_odds = network(signs[batch])[..., 0].masked_fill(~present[batch], -torch.inf)
        with_never = nn.functional.pad(log_odds, (0, 1))
        optimiser.zero_grad()
        nn.functional.cross_entropy(with_never, answers[batch]).backward()
        optimiser.step()
        schedule.step()
    return hidden, output


def _bare_readings(courses: list[Course]) -> tuple[np.ndarray, np.ndarray]:
    """The logits of seeds with no radicle, and how far each is above its seed's baseline."""
    logits, rises = [], []
    for course in courses:
        bare = course.evidence.logits[: course.first_germinated]
        logits.append(bare)
        rises.append(bare - onset_signs(course.evidence)["logit_baseline"][0])
    return np.concatenate(logits), np.concatenate(rises)


def _passed_by(share: float, values: np.ndarray) -> float:
    return round(float(np.quantile(values, 1 - share)), _DECIMALS)


def _rounded(values: torch.Tensor) -> list[float]:
    return [round(value, _DECIMALS) for value in values.tolist()]
