"""Fits the forecaster, and sets its threshold by a budget of alerts."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from rejoinder.errors import RejoinderError
from rejoinder_inference.forecaster import TERMS, Forecaster, terms
from rejoinder_training.forecaster.chains import Branch, Chain, Seen
from rejoinder_training.logistic import logistic

_SECOND_POST_COUNTS = 0.3  # it is further from the outcome than the third
# The chains are all debate. Without everyday comments, any short joke would look like a quarrel.
_EVERYDAY_COUNTS = 0.3


def fit_forecaster(
    chains: Sequence[Chain],
    seen: Sequence[Sequence[Seen]],
    everyday: Sequence[Branch],
    per_thousand: float,
) -> Forecaster:
    """Half of the everyday threads are examples of calm, and the other half set the threshold."""
    threads = sorted({branch.thread for branch in everyday})
    if len(threads) < 2:
        raise RejoinderError("--everyday holds fewer than two threads. Give a larger dump.")
    for_threshold = set(threads[::2])
    rows = [
        (comment, chain.ends_in_attack, counts)
        for chain, posts in zip(chains, seen, strict=True)
        for comment, counts in zip(posts, (_SECOND_POST_COUNTS, 1.0), strict=True)
    ]
    calm = (branch for branch in everyday if branch.thread not in for_threshold)
    rows += [(comment, False, _EVERYDAY_COUNTS) for branch in calm for comment in branch.comments]
    features = np.array([terms(s.tagging.probabilities, s.parent_tags) for s, _, _ in rows])
    targets, counts = np.array([row[1:] for row in rows], float).T
    weights = logistic(features, targets, np.zeros(len(TERMS)), counts).round(3)
    forecaster = Forecaster(dict(zip(TERMS, weights.tolist(), strict=True)), 1.0)

    held_out = [branch for branch in everyday if branch.thread in for_threshold]
    budget = int(sum(len(branch.comments) for branch in held_out) * per_thousand / 1000)
    peaks = sorted((peak_risk(forecaster, branch) for branch in held_out), reverse=True)
    just_outside = peaks[min(budget, len(peaks) - 1)]
    return replace(forecaster, threshold=min(float(np.floor(just_outside * 100 + 1)) / 100, 1.0))


def risk(forecaster: Forecaster, comment: Seen) -> float:
    return forecaster.risk(comment.tagging.probabilities, comment.parent_tags)


def peak_risk(forecaster: Forecaster, branch: Branch) -> float:
    return max(risk(forecaster, comment) for comment in branch.comments)
