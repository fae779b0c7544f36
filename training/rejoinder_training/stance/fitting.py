"""Fits what stands on the frozen encoder: RST-LSTM, and the test of whether a title is a claim."""

import random
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import torch
from msgspec.structs import replace
from torch import Tensor, nn

from rejoinder.domain.stance import IRRELEVANT, claim_of
from rejoinder_inference.bundle import Bundle
from rejoinder_inference.layers import Array, Layers
from rejoinder_inference.rst_lstm import ANCESTORS, SCORES, RstLstm, RstLstmShape
from rejoinder_training.corpus import Thread
from rejoinder_training.logistic import logistic, with_ones
from rejoinder_training.networks import arrays_of, layers_of, tree_lstm_weights
from rejoinder_training.stance.cases import Case, mean_states
from rejoinder_training.stance.objective import PositionLoss
from rejoinder_training.tables import read_table

_STEPS = 400
_BATCH_SIZE = 32
_RATE = 1e-2
_WEIGHT_DECAY = 0.1
_THREAD_PENALTY = 2.5

# With fewer, a thread may be all quarrel and its title a claim all the same.
_COMMENTS_TO_RULE_OUT_A_CLAIM = 10


def fit_rst_lstm(cases: Sequence[Case], shape: RstLstmShape, seed: int) -> RstLstm:
    """The paper's model, without the thread layer."""
    torch.manual_seed(seed)
    weights, shape = tree_lstm_weights(shape.hidden).double(), replace(shape, thread=False)
    model, rng, cases = RstLstm(layers_of(weights), shape), random.Random(seed), _with_claims(cases)
    loss = PositionLoss(case.gold for case in cases).double()
    optimiser = torch.optim.AdamW(weights.parameters(), _RATE, weight_decay=_WEIGHT_DECAY)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1.0, 0.0, _STEPS)
    for _ in range(_STEPS):
        batch = rng.sample(cases, min(_BATCH_SIZE, len(cases)))
        logits = model([case.reading for case in batch])
        loss(logits, [case.gold for case in batch]).mean().backward()
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
    return RstLstm(Layers(arrays_of(weights)), shape)


def add_thread_layer(
    of_text: RstLstm, cases: Sequence[Case], opener: bool = True, ancestors: int = ANCESTORS
) -> RstLstm:
    """Fit it on threads that `of_text` has not seen, or it would trust the text alone."""
    shape = replace(of_text.shape, thread=True, opener=opener, ancestors=ancestors)
    cases = _with_claims(cases)
    readings, gold = [case.reading for case in cases], [case.gold for case in cases]
    features = torch.tensor(RstLstm(of_text.layers, shape).in_thread(readings, of_text(readings)))
    loss, layer = PositionLoss(gold).double(), nn.Linear(features.shape[1], SCORES).double()
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    optimiser = torch.optim.LBFGS(layer.parameters(), max_iter=200, line_search_fn="strong_wolfe")

    def cost() -> Tensor:
        optimiser.zero_grad()
        fit = loss(layer(features).reshape(len(cases), 2, -1), gold).sum()
        total: Tensor = (fit + _THREAD_PENALTY * layer.weight.square().sum()) / len(cases)
        total.backward()
        return total

    optimiser.step(cost)
    fitted = arrays_of(nn.ModuleDict({"thread": layer}))
    return RstLstm(Layers({**of_text.layers.weights, **fitted}), shape)


def _with_claims(cases: Sequence[Case]) -> Sequence[Case]:
    return [case for case in cases if case.is_claim] or cases


def read_titles(paths: Sequence[Path]) -> dict[str, bool]:
    forms, needs = [{"title", "makes_claim"}], "title and makes_claim"
    rows = (row for path in paths for row in read_table(path, forms, needs))
    return {claim_of(row["title"]): row.is_set("makes_claim") for row in rows}


def titles_of(threads: Sequence[Thread]) -> dict[str, bool]:
    """Whether each title makes a claim, as far as its comments' labels tell."""
    titles: dict[str, bool] = {}
    for thread in threads:
        labelled = [item for label in thread.labels.values() for item in label.positions.items()]
        if claims := {claim for claim, position in labelled if position != IRRELEVANT}:
            titles |= dict.fromkeys(claims, True)
        elif len(labelled) >= _COMMENTS_TO_RULE_OUT_A_CLAIM:
            titles |= {claim: False for claim, _ in labelled}
    return titles


def fit_claim_gate(bundle: Bundle, titles: Mapping[str, bool]) -> dict[str, Array]:
    """A linear layer's weights. There are none unless there are titles of both kinds."""
    targets = np.array(list(titles.values()), float)
    if len(set(targets)) < 2:
        return {}
    means = mean_states(bundle, titles)
    features = with_ones(np.stack([means[title] for title in titles]))
    balance = np.where(targets, 1 - targets.mean(), targets.mean())
    weights = logistic(features, targets, np.zeros(features.shape[1]), balance)
    return {"claim_gate.bias": weights[:1], "claim_gate.weight": weights[None, 1:]}
