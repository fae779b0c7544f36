"""Logistic regression, for the small models that stand on the encoder's outputs."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize
from scipy.special import expit

from rejoinder_inference.arrays import Floats
from rejoinder_inference.calibration import DECIMALS


def with_ones(values: Floats) -> Floats:
    return np.column_stack([np.ones(len(values)), values])


def logistic(
    features: Floats, targets: Floats, prior: Floats, counts: Floats | float = 1.0
) -> Floats:
    """Fits weights to targets from 0 to 1, under a unit Gaussian prior. `counts` weighs rows."""

    def cost(weights: Floats) -> tuple[float, Floats]:
        z = features @ weights
        away = weights - prior
        value = (counts * (np.logaddexp(0, z) - targets * z)).sum() + away @ away / 2
        return value, features.T @ (counts * (expit(z) - targets)) + away

    weights: Floats = minimize(cost, prior, jac=True, method="L-BFGS-B").x
    return weights


def rounded(values: ArrayLike) -> list[float]:
    """Rounds fitted values to what a calibration file keeps."""
    kept: list[float] = np.round(np.asarray(values, float), DECIMALS).tolist()
    return kept
