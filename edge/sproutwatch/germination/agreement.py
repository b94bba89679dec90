"""How well two sets of calls on the same seeds agree."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist, median

from sproutwatch.germination.contrasts import CONFIDENCE, mean_of


@dataclass(frozen=True)
class Agreement:
    """How a person and the model agree on germination. Bias is model less person, over `both`."""

    seeds: int
    both: int
    neither: int
    only_person: int
    only_model: int
    percent: float | None
    percent_interval: tuple[float, float] | None
    kappa: float | None
    bias_h: float | None
    bias_interval_h: tuple[float, float] | None
    median_error_h: float | None


def measure_agreement(onsets_h: Sequence[tuple[float | None, float | None]]) -> Agreement:
    """Each pair is a person's onset and the model's; None is no germination."""
    calls = Counter((person is not None, model is not None) for person, model in onsets_h)
    seeds, agreed = len(onsets_h), calls[True, True] + calls[False, False]
    errors_h = [m - p for p, m in onsets_h if p is not None and m is not None]
    bias = mean_of(errors_h, (-math.inf, math.inf))
    return Agreement(
        seeds=seeds,
        both=calls[True, True],
        neither=calls[False, False],
        only_person=calls[True, False],
        only_model=calls[False, True],
        percent=100 * agreed / seeds if seeds else None,
        percent_interval=_wilson_percent(agreed, seeds) if seeds else None,
        kappa=_kappa(
            calls[True, True], calls[True, False], calls[False, True], calls[False, False]
        ),
        bias_h=bias.mean,
        bias_interval_h=None if bias.low is None or bias.high is None else (bias.low, bias.high),
        median_error_h=median(map(abs, errors_h)) if errors_h else None,
    )


def _wilson_percent(hits: int, tries: int) -> tuple[float, float]:
    """Wilson's interval, which unlike the textbook one has a width when every call agrees."""
    z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)
    half = z * math.sqrt(hits * (tries - hits) / tries + z * z / 4)
    low, high = (100 * (hits + z * z / 2 + sign * half) / (tries + z * z) for sign in (-1, 1))
    return max(low, 0), min(high, 100)


def _kappa(both: int, only_first: int, only_second: int, neither: int) -> float | None:
    """Cohen's kappa, which is undefined where both sides gave one and the same call throughout."""
    spread = (both + only_first) * (only_first + neither)
    spread += (both + only_second) * (only_second + neither)
    return 2 * (both * neither - only_first * only_second) / spread if spread else None
