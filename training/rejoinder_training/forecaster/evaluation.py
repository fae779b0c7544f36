"""The report on a forecaster: beside the shortcuts in its data, and beside a toxicity filter."""

from collections.abc import Sequence

import msgspec
import numpy as np
import torch
from transformers import pipeline

from rejoinder.domain.post import SUBMISSION
from rejoinder.errors import RejoinderError
from rejoinder_inference.calibration import Floats
from rejoinder_inference.forecaster import Forecaster
from rejoinder_training.devices import has_bfloat16
from rejoinder_training.forecaster.chains import POSTS_SEEN, Branch, Chain, Seen
from rejoinder_training.forecaster.fitting import peak_risk, risk
from rejoinder_training.logistic import logistic, with_ones
from rejoinder_training.metrics import Estimate, auc, estimate, ratio, resample_weights


class ForecastReport(msgspec.Struct):
    chains: int
    threshold: float
    auc: dict[str, Estimate | None]
    attacks_alerted: Estimate | None  # before they came
    others_alerted: Estimate | None
    everyday_comments: int
    alerts_per_thousand: Estimate | None


def report(
    forecaster: Forecaster,
    training: Sequence[Chain],
    dev: Sequence[Chain],
    seen: Sequence[Sequence[Seen]],
    everyday: Sequence[Branch],
    baseline: str | None,
) -> ForecastReport:
    is_attack = np.array([chain.ends_in_attack for chain in dev])
    weights = resample_weights(np.array([chain.thread for chain in dev]))
    risks = np.array([[risk(forecaster, comment) for comment in posts] for posts in seen])
    scores = {"risk, three posts": risks[:, 1], "risk, two posts": risks[:, 0]}
    if training:
        outcomes = np.array([chain.ends_in_attack for chain in training], float)
        for name, columns in (
            ("depth", [0, 1]),
            ("length", [0, 2, 3, 4]),
            ("depth and length", range(5)),
        ):
            fitted = logistic(_shortcuts(training)[:, columns], outcomes, np.zeros(len(columns)))
            scores[name] = _shortcuts(dev)[:, columns] @ fitted
    if baseline:
        toxicity = _toxicity(baseline, dev)
        scores[f"{baseline}, third post"] = toxicity[:, 2]
        scores[f"{baseline}, worst of three"] = toxicity.max(1)
        scores[f"{baseline}, worst of two"] = toxicity[:, :2].max(1)

    is_alerted = risks.max(1) >= forecaster.threshold
    return ForecastReport(
        len(dev),
        forecaster.threshold,
        {name: estimate(auc(score, is_attack, weights)) for name, score in scores.items()},
        estimate(ratio(weights @ (is_alerted & is_attack), weights @ is_attack)),
        estimate(ratio(weights @ (is_alerted & ~is_attack), weights @ ~is_attack)),
        sum(len(branch.comments) for branch in everyday),
        _alert_rate(forecaster, everyday) if everyday else None,
    )


def _alert_rate(forecaster: Forecaster, everyday: Sequence[Branch]) -> Estimate | None:
    weights = resample_weights(np.array([branch.thread for branch in everyday]))
    alerts = weights @ [peak_risk(forecaster, b) >= forecaster.threshold for b in everyday]
    return estimate(1000 * ratio(alerts, weights @ [len(b.comments) for b in everyday]))


def _shortcuts(chains: Sequence[Chain]) -> Floats:
    """1, whether the chain starts at the top of its thread, and each post's log length."""
    at_top = [(chain.posts[0].parent or SUBMISSION).startswith(SUBMISSION) for chain in chains]
    lengths = np.log1p([[len(post.text) for post in chain.posts] for chain in chains])
    return with_ones(np.column_stack([at_top, lengths]))


def _toxicity(model: str, chains: Sequence[Chain]) -> Floats:
    """[chains, posts]: the classifier's likeliest label's score, as a filter would use it."""
    dtype = torch.bfloat16 if has_bfloat16(torch.device("cpu")) else torch.float32
    try:
        classify = pipeline("text-classification", model, device="cpu", dtype=dtype)
    except (OSError, ValueError):
        raise RejoinderError(f"{model} did not load. Name a Hugging Face classifier.") from None
    texts = [post.text for chain in chains for post in chain.posts]
    answers = classify(texts, truncation=True, function_to_apply="sigmoid")
    return np.array([answer["score"] for answer in answers]).reshape(-1, POSTS_SEEN)
