"""Prediction-powered inference: the model's mean, corrected by its errors on a random sample.

The estimate is PPI++ (Angelopoulos, Duchi and Zrnic, 2023), with each label weighted by the
inverse of its chance. Its variance is a jackknife over threads, which covers both the sampling of
threads and that of the labels.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from rejoinder.analysis.evidence import Evidence, jackknife
from rejoinder.trends import is_share, wilson

# A sample in which the model made no error does not show that it makes none.
_FEWEST_ERRORS = 2


@dataclass(frozen=True, slots=True)
class CorrectedMean:
    """A corrected value, with its 95% interval."""

    value: float
    low: float
    high: float
    standard_error: float
    shifts: pd.Series  # by thread: how far the value moves when that thread is left out


def corrected_mean(evidence: Evidence, trust: float | None = None) -> CorrectedMean:
    """Estimates the mean that the raters would give if they labelled every comment.

    `trust` is the model's weight, from 0 for the labels alone to 1. By default it is the weight
    that gives the least variance, so that a useless model does no harm. A model that learned from
    these labels gets none: it repeats them here, and would seem to know them everywhere.
    """
    labels = evidence.labels
    weight = 1 / labels["chance"].to_numpy(float)
    weight /= weight.sum()
    label, predicted = labels["label"].to_numpy(float), labels["predicted"].to_numpy(float)
    if evidence.is_learned:
        trust = 0
    elif trust is None:
        centred = predicted - weight @ predicted
        spread = weight @ centred**2
        trust = float(np.clip(weight @ (centred * label) / spread, 0, 1)) if spread > 1e-12 else 0
    error = label - trust * predicted
    value = trust * (evidence.value or 0) + weight @ error

    sampled = pd.DataFrame({"comments": weight, "total": weight * error}, labels["thread_id"])
    sampled = sampled.groupby(level=0).sum()
    of_errors = jackknife(sampled)
    shifts = of_errors.add(trust * jackknife(evidence.threads), fill_value=0)
    labels_worth = 1 / (weight**2).sum()
    variance = (shifts**2).sum()
    if is_share(evidence.measure):
        variance += max(_FEWEST_ERRORS / labels_worth**2 - (of_errors**2).sum(), 0)

    value = float(np.clip(value, 0, 1))
    effective = min(evidence.effective_threads, 1 / (sampled["comments"] ** 2).sum())
    low, high = (end[0] for end in wilson(*(pd.Series([x]) for x in (value, variance, effective))))
    if not is_share(evidence.measure):  # Wilson's skew is that of a share
        reach = stdtrit(max(effective - 1, 1), 0.975) * variance**0.5
        low, high = max(value - reach, 0), min(value + reach, 1)
    return CorrectedMean(value, float(low), float(high), float(variance**0.5), shifts)


def difference_bounds(first: CorrectedMean, second: CorrectedMean) -> tuple[float, float]:
    """Bounds the second less the first, by recovering variances from their own intervals.

    That is the method of Zou and Donner (2008). Threads on both sides make the two correlate.
    """
    errors = first.standard_error * second.standard_error
    correlation = first.shifts.mul(second.shifts).sum() / errors if errors else 0

    def reach(one: float, other: float) -> float:
        return float(max(one**2 + other**2 - 2 * correlation * one * other, 0) ** 0.5)

    difference = second.value - first.value
    return (
        difference - reach(second.value - second.low, first.high - first.value),
        difference + reach(second.high - second.value, first.value - first.low),
    )
