"""The report on a forecaster: beside the shortcuts in its data, and beside a toxicity filter."""

from collections.abc import Sequence

import msgspec
import numpy as np

from rejoinder_inference.annotator import Annotator
from rejoinder_inference.arrays import Floats, Indices
from rejoinder_inference.steps.scoring import Scores
from rejoinder_training.datasets.chains import Chain
from rejoinder_training.datasets.corpus import Thread, joined
from rejoinder_training.evaluation.everyday import EverydayScores
from rejoinder_training.evaluation.metrics import Estimate, auc, estimate, ratio, resample_weights
from rejoinder_training.evaluation.peers import toxicity
from rejoinder_training.logistic import logistic, with_ones


class ForecastReport(msgspec.Struct):
    chains: int
    threshold: float
    auc: dict[str, Estimate | None]
    attacks_alerted: Estimate | None  # before they came
    others_alerted: Estimate | None
    everyday_comments: int
    alerts_per_thousand: Estimate | None


def score_chains(annotator: Annotator, chains: Sequence[Chain]) -> tuple[Scores, Indices]:
    """Also gives the rows of each chain's last two posts. No post is read with a later one."""
    turns, firsts = joined(chain.turns for chain in chains)
    scores = annotator.score(annotator.read(turns))
    ends = np.array([*firsts[1:], len(turns)])
    last_two = np.column_stack([np.maximum(ends - 2, firsts), ends - 1])
    return scores, scores.replies.rows_of(last_two)


def report(
    annotator: Annotator,
    training: Sequence[Chain],
    chains: Sequence[Chain],
    everyday: Sequence[Thread],
    baseline: str | None,
) -> ForecastReport:
    threshold = annotator.card.alert_threshold
    is_attack = np.array([chain.ends_in_attack for chain in chains])
    weights = resample_weights(np.array([chain.thread for chain in chains]))
    found, last_two = score_chains(annotator, chains)
    assert found.risk is not None
    assert threshold is not None
    risks = found.risk[last_two]
    scores = {"risk of the last post": risks[:, 1], "risk of the one before": risks[:, 0]}
    if training:
        outcomes = np.array([chain.ends_in_attack for chain in training], float)
        for name, columns in _SHORTCUTS.items():
            fitted = logistic(_shortcuts(training)[:, columns], outcomes, np.zeros(len(columns)))
            scores[name] = _shortcuts(chains)[:, columns] @ fitted
    if baseline:
        texts = [found.replies.turns[found.replies.places[row]].text for row in last_two.ravel()]
        toxic = toxicity(baseline, texts).reshape(-1, 2)
        scores[f"{baseline}, last post"] = toxic[:, 1]
        scores[f"{baseline}, worse of the last two"] = toxic.max(1)

    rate, comments = None, sum(len(thread.labels) for thread in everyday)
    if everyday:
        ordinary = EverydayScores(annotator, everyday)
        assert ordinary.scores.risk is not None
        rate = ordinary.alerts_per_thousand(ordinary.scores.risk >= threshold)
    is_alerted = risks.max(1) >= threshold
    return ForecastReport(
        len(chains),
        threshold,
        {name: estimate(auc(score, is_attack, weights)) for name, score in scores.items()},
        estimate(ratio(weights @ (is_alerted & is_attack), weights @ is_attack)),
        estimate(ratio(weights @ (is_alerted & ~is_attack), weights @ ~is_attack)),
        comments,
        rate,
    )


_SHORTCUTS = {"depth": [0, 1, 2], "length": [0, 3, 4], "depth and length": [0, 1, 2, 3, 4]}


def _shortcuts(chains: Sequence[Chain]) -> Floats:
    """Gives 1, whether a chain starts its thread, its posts, and its last two posts' lengths."""
    rows = [
        [
            turns[0].is_submission or turns[0].is_top_level,
            len(turns),
            *np.log1p([len(turns[max(len(turns) - back, 0)].text) for back in (1, 2)]),
        ]
        for turns in (chain.turns for chain in chains)
    ]
    return with_ones(np.array(rows, float))
