"""Fits probabilities and thresholds on dev threads, and responsiveness on training threads."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace
from scipy.special import expit

from rejoinder.domain.scores import TERMS, terms
from rejoinder.domain.tags import HOSTILE, TAG_NAMES, TAGS, Category
from rejoinder_inference.calibration import UNCALIBRATED, Calibration, Floats, TagCalibration
from rejoinder_inference.local_tagger import LocalTagger
from rejoinder_training.corpus import Thread, assign_folds
from rejoinder_training.logistic import logistic, with_ones
from rejoinder_training.metrics import Flags
from rejoinder_training.tagger.predictions import Predictions, hostile_share, join, predict

CROSS_FIT_FOLDS = 5

# Sure tags alone fall short of what people give, so a doubtful one counts in part. Not so for
# hostile tone, where that would flag one in six comments of a joke thread.
_DOUBTFUL_WEIGHTS = np.array([0.0 if name in HOSTILE.tags else 0.4 for name in TAG_NAMES])
_THRESHOLD_RANGE = (0.05, 0.5)
_FEW_EXAMPLES = 3


def calibrate(tagger: LocalTagger, threads: Sequence[Thread]) -> Calibration:
    """The tagger's calibration, with each tag's part fitted anew."""
    calibration = replace(tagger.calibration, tags=UNCALIBRATED.tags)
    # Thresholds decide the context tags, which move the scores a little: so fit twice.
    for _ in range(2):
        calibration = replace(calibration, tags=fit_tags(predict(tagger, threads, calibration)))
    return calibration


def cross_fit(tagger: LocalTagger, threads: Sequence[Thread]) -> Predictions:
    """Predictions for each thread from a calibration that never saw it."""
    fold_of = assign_folds(threads, CROSS_FIT_FOLDS)
    parts = []
    for fold in range(CROSS_FIT_FOLDS):
        calibration = calibrate(tagger, [t for t in threads if fold_of[t.id] != fold])
        parts.append(predict(tagger, [t for t in threads if fold_of[t.id] == fold], calibration))
    return join(parts)


def fit_tags(dev: Predictions) -> dict[str, TagCalibration]:
    targets = np.maximum(dev.gold, _DOUBTFUL_WEIGHTS * dev.doubtful)
    shared = logistic(with_ones(dev.logits.ravel()), targets.ravel(), np.array([0.0, 1.0]))
    representative = _is_representative(dev)
    tags = {}
    for column, tag in enumerate(TAGS.values()):
        rows = representative if tag.category is Category.TONE else np.full(len(dev), True)
        tags[tag.name] = _fit_tag(dev.logits[rows, column], targets[rows, column], shared)
    return tags


def fit_responsiveness(training: Predictions, calibration: Calibration) -> dict[str, float]:
    """On training threads: dev has too few ratings for 33 weights, and stays free to test them."""
    rated = training[~np.isnan(training.rating)]
    rows = zip(calibration.probabilities(rated.logits), rated.words, strict=True)
    features = np.array([terms(*row) for row in rows]).reshape(-1, len(TERMS))
    weights = logistic(features, rated.rating / 3, np.zeros(len(TERMS)))
    return {term: round(float(weight), 3) for term, weight in zip(TERMS, weights, strict=True)}


def _is_representative(dev: Predictions) -> Flags:
    """False in a corpus that was picked for its hostility, and so says nothing of tone's priors."""
    picked = [
        name for name in np.unique(dev.corpus) if hostile_share(dev.gold[dev.corpus == name]) == 1
    ]
    rows = ~np.isin(dev.corpus, picked)
    return rows if rows.any() else ~rows


def _fit_tag(logits: Floats, targets: Floats, shared: Floats) -> TagCalibration:
    # Platt scaling, drawn toward the curve of all tags, which a rare tag then mostly keeps.
    intercept, slope = logistic(with_ones(logits), targets, shared)
    probabilities = expit(intercept + slope * logits)
    # Trends are counts, so the threshold matches the tag's share, where best F1 would inflate it.
    threshold = np.quantile(probabilities, 1 - probabilities.mean()).clip(*_THRESHOLD_RANGE)
    if targets.sum() < _FEW_EXAMPLES:
        threshold = _THRESHOLD_RANGE[1]
    return TagCalibration(*(round(float(x), 4) for x in (slope, intercept, threshold)))
