from dataclasses import fields, replace

import numpy as np
import pytest
from scipy.special import expit

from rejoinder.domain.tags import TAG_NAMES
from rejoinder_inference.calibration import SUBSTANCE_TERMS, Curves
from rejoinder_training.evaluation.predictions import Predictions, join
from rejoinder_training.fitting.responsiveness import fit_substance
from rejoinder_training.fitting.tags import fit_tags

SARCASM, SOURCES = TAG_NAMES.index("Sarcasm"), TAG_NAMES.index("Sources")


def simulated(n, seed):
    """Scores that run too high and too flat, as the asymmetric loss leaves them."""
    rng = np.random.default_rng(seed)
    logits = rng.normal(-0.5, 0.6, (n, len(TAG_NAMES)))
    truth = expit(3 * logits - 1.5)
    gold, words, no = rng.random(logits.shape) < truth, rng.integers(1, 99, n), np.full(n, False)
    columns = dict.fromkeys((field.name for field in fields(Predictions)), no) | {
        "corpus": np.full(n, "everyday"),
        "logits": logits,
        "gold": gold,
        "doubtful": np.zeros_like(gold),
        "substance_terms": np.column_stack([np.ones(n), np.log1p(words), truth, no, no]),
        "rating": rng.binomial(3, expit(1 - 4 * truth[:, SARCASM])).astype(float),
    }
    dev = Predictions(**columns)
    return dev, truth


def test_probabilities_shares_and_scores_come_out_right_on_new_data():
    known, _ = simulated(3000, 0)
    new, truth = simulated(3000, 1)
    probabilities, given = Curves(fit_tags(known), TAG_NAMES)(new.logits)
    assert np.abs(probabilities - truth).mean() < 0.015
    assert 0.9 < given.sum() / new.gold.sum() < 1.1
    weights = fit_substance(known)
    scores = expit(new.substance_terms @ [weights[term] for term in SUBSTANCE_TERMS])
    assert np.abs(scores - expit(1 - 4 * truth[:, SARCASM])).mean() < 0.05


def test_a_tag_without_dev_examples_is_given_only_when_more_likely_than_not():
    dev, _ = simulated(500, 0)
    dev.gold[:, SOURCES] = False
    assert fit_tags(dev)["Sources"].threshold == 0.5


def test_a_corpus_picked_for_hostility_does_not_move_the_tone_thresholds():
    dev, picked = simulated(2000, 0)[0], simulated(500, 1)[0]
    picked.gold[:, SARCASM] = True
    both = join([dev, replace(picked, corpus=np.full(500, "hostile"))])
    alone, pooled = fit_tags(dev)["Sarcasm"], fit_tags(both)["Sarcasm"]
    assert pooled.intercept == pytest.approx(alone.intercept, abs=0.02)
    assert pooled.threshold == pytest.approx(alone.threshold, abs=0.005)
