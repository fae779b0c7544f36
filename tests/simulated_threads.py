"""Simulated subreddits whose true difference is known, to check a comparison's interval on."""

import numpy as np
import pandas as pd

from rejoinder.comparison import compare
from rejoinder.domain.scores import LENGTH_BANDS
from rejoinder.store.schema import SCORE_UNITS

_MEANS = {"hostile": (0.08, 0.12), "responsiveness": (0.70, 0.65)}
_MEGATHREAD_SHARE, _MEGATHREAD_TIMES = 0.01, 40


def coverage(measure, threads, shared, runs, seed=0):
    """The share of intervals that hold the truth, and the share of runs that get one."""
    rng, means = np.random.default_rng(seed), _MEANS[measure]
    hits = []
    for _ in range(runs):
        ranks = [rng.random(threads)] * 2 if shared else rng.random((2, threads))
        sides = [_side(rng, side, means[side], ranks[side], shared) for side in range(2)]
        found = compare(*sides, measure)
        if found.low is not None:
            hits.append(found.low <= means[1] - means[0] <= found.high)
    return np.mean(hits) if hits else np.nan, len(hits) / runs


def _side(rng, side, mean, ranks, shared):
    """Each thread has its own level, and a log-normal size. One in a hundred is 40 times that."""
    size = np.ceil(rng.lognormal(2.3, 0.9, len(ranks)))
    size = (
        size * np.where(rng.random(len(ranks)) < _MEGATHREAD_SHARE, _MEGATHREAD_TIMES, 1)
    ).astype(int)
    level = mean + min(mean, 1 - mean) * (3 * ranks**2 - 1) / 2 * (2 if mean < 0.5 else 1)
    hits = rng.binomial(size, level)
    bands = {
        f"{k}_{band}": 0 for k in ("scored", "score_units") for band in range(len(LENGTH_BANDS))
    }
    columns = {
        "comments": size,
        "hostile": hits,
        "scored_0": size,
        "score_units_0": hits * SCORE_UNITS,
    }
    ids = np.arange(len(ranks)) + (0 if shared else side * len(ranks))
    hour = pd.Timestamp(side, unit="h", tz="UTC")
    return pd.DataFrame(bands | columns | {"thread_id": ids, "hour": hour})
