"""Fits the abuse heads' probabilities on dev labels, and their thresholds within a budget."""

import numpy as np
from scipy.special import expit

from rejoinder.domain.abuse import ABUSE_KINDS
from rejoinder_inference.arrays import Floats
from rejoinder_inference.calibration import Curve
from rejoinder_training.datasets.training_data import TrainingData
from rejoinder_training.evaluation.abuse import abuse_quality
from rejoinder_training.evaluation.everyday import EverydayScores
from rejoinder_training.evaluation.predictions import LabelledSet, Predictions
from rejoinder_training.frozen_model import FrozenModel
from rejoinder_training.logistic import logistic, rounded, with_ones
from rejoinder_training.recipes import Recipe

_THRESHOLDS = np.arange(0.05, 0.91, 0.01)
# How much recall counts against precision. A missed threat costs most, and a false flag of hate
# falls on those who speak of their own identity.
_BETAS = (1.0, 0.72, 2.0)


def finish_abuse(frozen: FrozenModel, data: TrainingData, recipe: Recipe) -> FrozenModel:
    threads = [t for t in data.dev if any("attack" in x.targets for x in t.labels.values())]
    if not threads:
        return frozen
    dev = LabelledSet(frozen.annotator, threads)
    predictions = dev.predict()
    curves = {kind: _fit_kind(predictions, column) for column, kind in enumerate(ABUSE_KINDS)}
    if data.everyday:
        everyday = EverydayScores(frozen.calibrated(abuse=curves).annotator, data.everyday)
        assert everyday.scores.abuse
        budget = recipe.abuse_budget / len(ABUSE_KINDS)
        for kind, probabilities in zip(curves, everyday.scores.abuse.probabilities.T, strict=True):
            least, curve = everyday.threshold_for(probabilities, budget), curves[kind]
            curves[kind] = Curve(curve.slope, curve.intercept, max(curve.threshold, least))
    frozen = frozen.calibrated(abuse=curves)
    return frozen.changed(quality=abuse_quality(dev.predict(frozen.model.calibration)))


def _fit_kind(dev: Predictions, column: int) -> Curve:
    dev = dev[~np.isnan(dev.gold_abuse[:, column])]
    logits, targets = dev.abuse_logits[:, column], dev.gold_abuse[:, column]
    real = ~dev.is_invented
    intercept, slope = logistic(with_ones(logits[real]), targets[real], np.array([0.0, 1.0]))
    threshold = _best(expit(intercept + slope * logits), targets, _BETAS[column])
    return Curve(*rounded([slope, intercept, threshold]))


def _best(probabilities: Floats, targets: Floats, beta: float) -> float:
    """Gives the threshold with the best F-beta, in which a doubtful label counts in part."""
    given = probabilities > _THRESHOLDS[:, None]
    scores = given @ targets / (given.sum(1) + beta**2 * targets.sum()).clip(min=1)
    # The middle of the plateau, since its peak is noise.
    return float(np.median(_THRESHOLDS[scores >= 0.97 * scores.max()]))
