"""Fits the forecaster's regression, and sets its threshold by a budget of alerts."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from rejoinder.errors import RejoinderError
from rejoinder_inference.models import Forecaster
from rejoinder_inference.models.export import export
from rejoinder_inference.runtimes.on_torch import build_network
from rejoinder_training.datasets.chains import Chain
from rejoinder_training.datasets.corpus import Thread
from rejoinder_training.evaluation.everyday import EverydayScores
from rejoinder_training.evaluation.forecaster import score_chains
from rejoinder_training.fitting.lbfgs import minimise
from rejoinder_training.frozen_model import FrozenModel

_NEXT_TO_LAST_COUNTS = 0.3  # it is further from the outcome than the last post
# The chains are all debate. Without everyday comments, any short joke would look like a quarrel.
_EVERYDAY_COUNTS = 0.5  # all of them together, against all the chains
_CALM_SHARE = 0.5


def require_everyday(everyday: Sequence[Thread]) -> None:
    if len(everyday) < 2:
        raise RejoinderError("--everyday holds fewer than two threads. Give a larger dump.")


def fit_forecaster(
    frozen: FrozenModel, chains: Sequence[Chain], everyday: Sequence[Thread], per_thousand: float
) -> FrozenModel:
    """Half of the everyday threads are examples of calm, and the other half set the threshold."""
    require_everyday(everyday)
    of_chains, last_two = score_chains(frozen.annotator, chains)
    calm = EverydayScores(frozen.annotator, everyday[1::2])
    rows = zip(of_chains.risk_inputs, calm.scores.risk_inputs, strict=True)
    inputs = [torch.tensor(np.concatenate([a[last_two.ravel()], b[calm.rows]])) for a, b in rows]
    targets = [*np.repeat([chain.ends_in_attack for chain in chains], 2), *[False] * len(calm)]
    counts = [_NEXT_TO_LAST_COUNTS, 1.0] * len(chains)
    counts += [_EVERYDAY_COUNTS * sum(counts) / len(calm)] * len(calm)

    model = frozen.model
    has_own = model.has(Forecaster.name)
    head = build_network(model, Forecaster.name) if has_own else Forecaster(len(inputs[0][0]))
    assert isinstance(head, Forecaster)
    layers = [head.own, head.inherited]
    gold, weights = torch.tensor(targets).float(), torch.tensor(counts)

    def cost() -> Tensor:
        logits = head(*inputs)[:, 0]
        fit = binary_cross_entropy_with_logits(logits, gold, weights, reduction="sum")
        penalty = torch.cat([layer.weight for layer in layers], dim=1).square().sum()
        return (fit + penalty) / len(chains)

    minimise(cost, nn.ModuleList(layers))
    frozen = frozen.changed(graphs={**model.graphs, **export(head)}).with_head(head)
    # Any threshold switches the forecaster on, so that its risks can set the real one.
    frozen = frozen.calibrated(calm_share=_CALM_SHARE, alert_threshold=1.0)
    held_out = EverydayScores(frozen.annotator, everyday[::2])
    assert held_out.scores.risk is not None
    threshold = held_out.threshold_for(held_out.scores.risk, per_thousand)
    return frozen.calibrated(alert_threshold=max(threshold, _CALM_SHARE + 0.01))
