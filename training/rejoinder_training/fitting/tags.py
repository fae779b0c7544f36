"""Fits each tag's probabilities and threshold, on dev threads."""

from collections.abc import Collection, Sequence

import numpy as np
from msgspec.structs import replace
from scipy.special import expit

from rejoinder.domain.tags import HOSTILE, TAG_NAMES, TAGS, Category
from rejoinder_inference.annotator import Annotator
from rejoinder_inference.arrays import Flags, Floats
from rejoinder_inference.calibration import Calibration, Curve
from rejoinder_training.datasets.corpus import Thread, assign_folds, with_tags
from rejoinder_training.datasets.training_data import TrainingData
from rejoinder_training.evaluation.predictions import (
    LabelledSet,
    Predictions,
    hostile_share,
    join,
)
from rejoinder_training.evaluation.tagger import quality
from rejoinder_training.frozen_model import FrozenModel
from rejoinder_training.logistic import logistic, rounded, with_ones

CROSS_FIT_FOLDS = 5

# Sure tags alone fall short of what people give, so a doubtful one counts in part. Not so for
# hostile tone, where that would flag one in six comments of a joke thread.
_DOUBTFUL_WEIGHTS = np.array([0.0 if name in HOSTILE.tags else 0.4 for name in TAG_NAMES])
_THRESHOLD_RANGE = (0.05, 0.5)
_FEW_EXAMPLES = 3


def finish_tags(frozen: FrozenModel, data: TrainingData) -> FrozenModel:
    threads, calibration = with_tags(data.dev), frozen.model.calibration
    dev, ids = LabelledSet(frozen.annotator, threads), {thread.id for thread in threads}
    fitted = _calibrate(dev, calibration, ids)
    can_cross_fit = len(ids) >= CROSS_FIT_FOLDS
    held_out = _cross_fit(dev, calibration, threads) if can_cross_fit else dev.predict(fitted)
    return frozen.changed(calibration=fitted, quality={**frozen.model.quality, **quality(held_out)})


def cross_fit(annotator: Annotator, threads: Sequence[Thread]) -> Predictions:
    """Gives predictions for each thread from thresholds that never saw it."""
    return _cross_fit(LabelledSet(annotator, threads), annotator.model.calibration, threads)


def fit_tags(dev: Predictions) -> dict[str, Curve]:
    targets = np.maximum(dev.gold, _DOUBTFUL_WEIGHTS * dev.doubtful)
    shared = logistic(with_ones(dev.logits.ravel()), targets.ravel(), np.array([0.0, 1.0]))
    representative = _is_representative(dev)
    tags = {}
    for column, tag in enumerate(TAGS.values()):
        rows = representative if tag.category is Category.TONE else np.full(len(dev), True)
        tags[tag.name] = _fit_tag(dev.logits[rows, column], targets[rows, column], shared)
    return tags


def _cross_fit(dev: LabelledSet, start: Calibration, threads: Sequence[Thread]) -> Predictions:
    fold_of = assign_folds(threads, CROSS_FIT_FOLDS)
    parts = []
    for fold in range(CROSS_FIT_FOLDS):
        others = [id_ for id_ in fold_of if fold_of[id_] != fold]
        predictions = dev.predict(_calibrate(dev, start, others))
        parts.append(predictions[~np.isin(predictions.thread, others)])
    return join(parts)


def _calibrate(dev: LabelledSet, start: Calibration, threads: Collection[str]) -> Calibration:
    calibration = replace(start, tags=Calibration().tags)
    # Thresholds decide the context tags, which move the scores a little: so fit twice.
    for _ in range(2):
        predictions = dev.predict(calibration)
        rows = np.isin(predictions.thread, [*threads]) & predictions.has_tags
        calibration = replace(start, tags=fit_tags(predictions[rows & ~predictions.is_invented]))
    return calibration


def _is_representative(dev: Predictions) -> Flags:
    """Is false in a corpus that was picked for its hostility, and so hides tone's priors."""
    picked = [
        name for name in np.unique(dev.corpus) if hostile_share(dev.gold[dev.corpus == name]) == 1
    ]
    rows = ~np.isin(dev.corpus, picked)
    return rows if rows.any() else ~rows


def _fit_tag(logits: Floats, targets: Floats, shared: Floats) -> Curve:
    # Platt scaling, drawn toward the curve of all tags, which a rare tag then mostly keeps.
    intercept, slope = logistic(with_ones(logits), targets, shared)
    probabilities = expit(intercept + slope * logits)
    # Trends are counts, so the threshold matches the tag's share, where best F1 would inflate it.
    threshold = np.quantile(probabilities, 1 - probabilities.mean()).clip(*_THRESHOLD_RANGE)
    if targets.sum() < _FEW_EXAMPLES:
        threshold = _THRESHOLD_RANGE[1]
    return Curve(*rounded([slope, intercept, threshold]))
