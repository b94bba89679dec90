"""A strongly regularised logistic correction of the model's log-odds."""

from typing import NamedTuple

import numpy as np

from sproutwatch.store.lessons import Adjustment

# How far a correction is expected to go, as the standard deviations of its prior, in log-odds. The
# features' is for a picture at the usual distance from the examples' mean.
_FEATURES_SD, _BIAS_SD = 6.0, 1.0
# A model that errs on a species is no likelier to be right for being very sure. The bound is not
# fitted: review shows the doubtful calls, which cannot tell what a sure one is worth.
_MAX_LOGIT = 2.0
# Six decimals are more than a fit means, and keep a lesson's file small.
_DECIMALS = 6


class Example(NamedTuple):
    """One picture, with the model's log-odds and the right answer.

    The answer is a person's, on `find`. Without a `find` it is only the model's own.
    """

    find: str | None
    features: np.ndarray
    logit: float
    label: bool
    weight: float


def fit_adjustment(examples: list[Example], earlier: Adjustment | None) -> Adjustment | None:
    """The most probable correction, where the prior is centred on an `earlier` one or on none."""
    # Imported late, since the page would otherwise hold scipy's memory from its start.
    from scipy.optimize import minimize
    from scipy.special import expit

    by_person = np.array([one.find is not None for one in examples])
    if not by_person.any():
        return earlier
    _, features, logits, labels, weights = map(np.array, zip(*examples, strict=True))
    earlier = earlier or Adjustment(weights=[0] * features.shape[1], bias=0, max_logit=_MAX_LOGIT)
    offsets = logits + earlier.shifts(features, logits)
    # The model's own answer does not stand against what was learnt before.
    weights = weights * (by_person | ((offsets >= 0) == labels))
    mean = features.mean(axis=0, dtype=float)
    spread = max(float(np.sqrt(((features - mean) ** 2).sum(axis=1).mean())), 1.0)
    # Scaled so that every coefficient has a standard normal prior.
    inputs = np.c_[(features - mean) * _FEATURES_SD / spread, np.full(len(labels), _BIAS_SD)]

    def loss(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        corrected = offsets + inputs @ coefficients
        misfit = weights @ (np.logaddexp(0, corrected) - labels * corrected)
        gradient = inputs.T @ (weights * (expit(corrected) - labels))
        return misfit + coefficients @ coefficients / 2, gradient + coefficients

    fitted = minimize(loss, np.zeros(inputs.shape[1]), jac=True, method="L-BFGS-B").x
    feature_weights = fitted[:-1] * _FEATURES_SD / spread
    return Adjustment(
        weights=(earlier.weights + feature_weights).round(_DECIMALS).tolist(),
        bias=round(earlier.bias + fitted[-1] * _BIAS_SD - mean @ feature_weights, _DECIMALS),
        max_logit=earlier.max_logit,
    )
