"""Fits the curve of relevance and the weights of substance, on dev threads."""

import logging
from dataclasses import replace

import numpy as np

from rejoinder_inference.annotator import Annotator
from rejoinder_inference.calibration import SUBSTANCE_TERMS, Curve
from rejoinder_training.datasets.corpus import with_tags
from rejoinder_training.datasets.training_data import TrainingData
from rejoinder_training.evaluation.predictions import LabelledSet, Predictions
from rejoinder_training.evaluation.responsiveness import swap_parents
from rejoinder_training.frozen_model import FrozenModel
from rejoinder_training.logistic import logistic, rounded, with_ones

# Real replies are nearly always to their parents, so doubt should cost little and a clear miss
# much. A lower benefit tells wrong parents better, and follows the ratings worse.
_SHARPNESS, _BENEFIT_OF_THE_DOUBT = 1.6, 1.5

log = logging.getLogger(__name__)


def finish_relevance(frozen: FrozenModel, data: TrainingData) -> FrozenModel:
    swapped = swap_parents(frozen.annotator, with_tags(data.dev)).values()
    if not swapped:
        return frozen
    logits = np.concatenate([each.relevance_logits for each in swapped])
    is_true = np.concatenate([each.is_true for each in swapped])
    intercept, slope = logistic(with_ones(logits), is_true, np.array([0.0, 1.0]))
    curve = Curve(*rounded([_SHARPNESS * slope, _SHARPNESS * intercept + _BENEFIT_OF_THE_DOUBT]))
    return frozen.calibrated(relevance=curve)


def finish_substance(frozen: FrozenModel, data: TrainingData) -> FrozenModel:
    """Fits on dev threads, since the rating head is too sure of those that it learnt from."""
    threads = with_tags(data.dev)
    dev = LabelledSet(frozen.annotator, threads).predict()
    if np.isnan(dev.rating).all():
        log.warning("These labels hold no ratings, so the shipped model rates the dev threads.")
        dev = replace(dev, rating=3 * LabelledSet(Annotator.load(), threads).predict().score)
    return frozen.calibrated(substance=fit_substance(dev))


def fit_substance(dev: Predictions) -> dict[str, float]:
    rated = dev[~np.isnan(dev.rating)]
    weights = logistic(rated.substance_terms, rated.rating / 3, np.zeros(len(SUBSTANCE_TERMS)))
    return dict(zip(SUBSTANCE_TERMS, rounded(weights), strict=True))
