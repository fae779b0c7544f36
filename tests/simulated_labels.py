"""Two simulated communities and a tagger whose bias differs between them, with the truth known."""

import numpy as np
import pandas as pd

from rejoinder.analysis.evidence import Evidence
from rejoinder.analysis.prediction_powered import corrected_mean, difference_bounds
from rejoinder.comparison import compare_evidence
from rejoinder.estimates import estimate_from

SHARES = (0.10, 0.15)
# Recall and the rate of false alarms. The first side is overcounted, and the second undercounted.
WEAK = ((0.70, 0.08), (0.50, 0.02))
STRONG = ((0.95, 0.04), (0.80, 0.005))


def side(rng, number, threads, labels, tagger, is_uneven=False):
    """Each thread has its own size, its own level, and its own share of the tagger's errors."""
    size = np.ceil(rng.lognormal(2.3, 0.9, threads)).astype(int)
    thread = np.repeat(np.arange(threads), size)
    level = SHARES[number] * 3 * rng.random(threads) ** 2
    truth = rng.random(len(thread)) < level[thread]
    recall, false_alarms = tagger[number]
    false_alarms = false_alarms * 2 * rng.random(threads)[thread]
    predicted = rng.random(len(thread)) < np.where(truth, recall, false_alarms)

    odds = np.where(is_uneven & (level[thread] > SHARES[number]), 3.0, 1.0)
    chance = labels * odds / odds.sum()
    drawn = rng.random(len(thread)) < chance
    ids = np.arange(threads) + number * threads
    totals = pd.DataFrame({"comments": size, "total": np.bincount(thread, predicted)}, ids)
    columns = {"thread_id": ids[thread], "label": truth, "predicted": predicted, "chance": chance}
    return Evidence("hostile", totals, pd.DataFrame({k: v[drawn] for k, v in columns.items()}))


def coverage(runs, threads=400, labels=200, tagger=WEAK, is_uneven=False, seed=0):
    """How often each 95% interval holds the truth, and its width against the labels' alone."""
    rng, truth, rows = np.random.default_rng(seed), SHARES[1] - SHARES[0], []
    for _ in range(runs):
        sides = [side(rng, number, threads, labels, tagger, is_uneven) for number in range(2)]
        share, corrected = estimate_from(sides[0]), compare_evidence(*sides)
        if corrected.low is None:  # too few effective threads
            continue
        plain = compare_evidence(*(Evidence(s.measure, s.threads) for s in sides))
        low, high = difference_bounds(*(corrected_mean(s, trust=0) for s in sides))
        rows.append(
            {
                "share": share.low <= SHARES[0] <= share.high,
                "difference": corrected.low <= truth <= corrected.high,
                "uncorrected": plain.low <= truth <= plain.high,
                "width": (corrected.high - corrected.low) / (high - low),
            }
        )
    return pd.DataFrame(rows).mean()
