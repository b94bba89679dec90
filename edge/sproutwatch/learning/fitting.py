"""A strongly regularised logistic correction of the model's log-odds."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from sproutwatch.store.lessons import Adjustment

# How far each part of a correction is expected to go, as the standard deviation of its prior. The
# features' is in log-odds for a picture at the usual distance from the examples' mean.
_FEATURES_SD, _LOGIT_WEIGHT_SD, _BIAS_SD = 6.0, 0.3, 1.0
# Six figures are more than a fit means, and keep a lesson's file small.
_DECIMALS = 6


class Example(NamedTuple):
    """One picture of one `find`, with the model's log-odds and the right answer."""

    find: str
    features: np.ndarray
    logit: float
    label: bool
    weight: float


def fit_adjustment(examples: list[Example], earlier: Adjustment | None) -> Adjustment | None:
    """The most probable correction, where the prior is centred on an `earlier` one or on none."""
    if not examples:
        return earlier
    _, features, logits, labels, weights = map(np.array, zip(*examples, strict=True))
    earlier = earlier or Adjustment(weights=[0] * features.shape[1], logit_weight=0, bias=0)
    offsets = logits + earlier.shifts(features, logits)
    mean = features.mean(axis=0, dtype=float)
    spread = max(float(np.sqrt(((features - mean) ** 2).sum(axis=1).mean())), 1.0)
    # Scaled so that every coefficient has a standard normal prior.
    inputs = np.column_stack(
        [
            (features - mean) * _FEATURES_SD / spread,
            offsets * _LOGIT_WEIGHT_SD,
            np.full(len(labels), _BIAS_SD),
        ]
    )

    def loss(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        corrected = offsets + inputs @ coefficients
        misfit = weights @ (np.logaddexp(0, corrected) - labels * corrected)
        gradient = inputs.T @ (weights * (expit(corrected) - labels))
        return misfit + coefficients @ coefficients / 2, gradient + coefficients

    fitted = minimize(loss, np.zeros(inputs.shape[1]), jac=True, method="L-BFGS-B").x
    feature_weights, trust = fitted[:-2] * _FEATURES_SD / spread, 1 + fitted[-2] * _LOGIT_WEIGHT_SD
    bias = fitted[-1] * _BIAS_SD - mean @ feature_weights
    return Adjustment(
        weights=(trust * np.array(earlier.weights) + feature_weights).round(_DECIMALS).tolist(),
        logit_weight=round(trust * (1 + earlier.logit_weight) - 1, _DECIMALS),
        bias=round(trust * earlier.bias + bias, _DECIMALS),
    )
