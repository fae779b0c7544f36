"""F1, AUC and rank correlation, with intervals from resampling whole threads."""

from collections.abc import Iterator

import msgspec
import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

from rejoinder_inference.arrays import Flags, Floats

RESAMPLES = 1000


class Estimate(msgspec.Struct, frozen=True):
    """A figure and its 95% interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.3f} ({self.low:.3f} to {self.high:.3f})"


def resample_weights(threads: NDArray[np.str_]) -> Floats:
    """[1 + resamples, comments]: how often each comment is drawn. Row 0 is the data as it is."""
    names, thread_of = np.unique(threads, return_inverse=True)
    n = len(names)
    draws = np.random.default_rng(0).multinomial(n, np.full(n, 1 / n), size=RESAMPLES)
    return np.vstack([np.ones(n), draws])[:, thread_of]


def estimate(values: Floats) -> Estimate | None:
    """From a figure for each row of `resample_weights`. None where it is undefined."""
    if np.isnan(values[0]):
        return None
    low, high = np.nanquantile(values[1:], [0.025, 0.975])
    return Estimate(float(values[0]), float(low), float(high))


def ratio(above: Floats, below: Floats) -> Floats:
    return above / np.where(below > 0, below, np.nan)


class TagScores:
    """Each array is [1 + resamples, tags]."""

    def __init__(self, given: Flags, gold: Flags, weights: Floats) -> None:
        hits = weights @ (given & gold)
        self.support: Floats = weights @ gold
        self.predicted: Floats = weights @ given
        self.precision = ratio(hits, self.predicted)
        self.recall = ratio(hits, self.support)
        self.f1 = ratio(2 * hits, self.support + self.predicted)

    def macro(self, tags: Flags) -> Floats:
        return self._mean(np.where(tags, np.sign(self.support), 0.0))

    def weighted(self, tags: Flags) -> Floats:
        return self._mean(tags * self.support)

    def _mean(self, weights: Floats) -> Floats:
        return ratio((np.nan_to_num(self.f1) * weights).sum(1), weights.sum(1))


def auc(scores: Floats, is_positive: Flags, weights: Floats) -> Floats:
    """Gives the chance that a positive outscores a negative, with ties as half."""
    order = np.argsort(scores[~is_positive])
    ranked, positives = scores[~is_positive][order], weights[:, is_positive]
    below = np.cumulative_sum(weights[:, ~is_positive][:, order], axis=1, include_initial=True)
    beaten, tied = (
        below[:, ranked.searchsorted(scores[is_positive], x)] for x in ("left", "right")
    )
    return ratio((positives * (beaten + tied) / 2).sum(1), positives.sum(1) * below[:, -1])


def spearman(x: Floats, y: Floats, weights: Floats) -> Floats:
    return np.array([_rank_correlation(x[rows], y[rows]) for rows in _drawn(weights)])


def _drawn(weights: Floats) -> Iterator[NDArray[np.int_]]:
    for row in weights.astype(int):
        yield np.repeat(np.arange(len(row)), row)


def _rank_correlation(x: Floats, y: Floats) -> float:
    if len(x) < 2 or np.ptp(x) == 0 or np.ptp(y) == 0:
        return np.nan
    return float(np.corrcoef(rankdata(x), rankdata(y))[0, 1])
