"""Fits what stands on the frozen encoder: RST-LSTM, and the test of whether a title is a claim."""

import random
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import nn

from rejoinder.stances import IRRELEVANT, claim_of
from rejoinder_inference.bundle import Bundle
from rejoinder_inference.rst_lstm import RstLstm, RstLstmShape
from rejoinder_training.corpus import Thread
from rejoinder_training.logistic import logistic, with_ones
from rejoinder_training.stance.cases import Case, mean_states
from rejoinder_training.stance.objective import PositionLoss
from rejoinder_training.tables import read_table

_STEPS = 400
_BATCH_SIZE = 32
_RATE = 1e-2
_WEIGHT_DECAY = 0.1

# With fewer, a thread may be all quarrel and its title a claim all the same.
_COMMENTS_TO_RULE_OUT_A_CLAIM = 10


def fit_rst_lstm(cases: Sequence[Case], shape: RstLstmShape, seed: int) -> RstLstm:
    torch.manual_seed(seed)
    rng = random.Random(seed)
    model = RstLstm(shape).double()
    cases = [case for case in cases if case.is_claim] or cases
    loss = PositionLoss(case.gold for case in cases).double()
    optimiser = torch.optim.AdamW(model.parameters(), _RATE, weight_decay=_WEIGHT_DECAY)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1.0, 0.0, _STEPS)
    for _ in range(_STEPS):
        batch = rng.sample(cases, min(_BATCH_SIZE, len(cases)))
        logits = model([case.reading for case in batch])
        loss(logits, [case.gold for case in batch]).mean().backward()
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
    return model.eval().requires_grad_(False)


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


def fit_claim_gate(bundle: Bundle, titles: Mapping[str, bool]) -> nn.Linear | None:
    """None unless there are titles of both kinds."""
    targets = np.array(list(titles.values()), float)
    if len(set(targets)) < 2:
        return None
    means = mean_states(bundle, list(titles))
    features = with_ones(np.stack([means[title].double().numpy() for title in titles]))
    balance = np.where(targets, 1 - targets.mean(), targets.mean())
    weights = torch.tensor(logistic(features, targets, np.zeros(features.shape[1]), balance))
    gate = nn.Linear(len(weights) - 1, 1).double().requires_grad_(False)
    gate.load_state_dict({"bias": weights[:1], "weight": weights[1:].unsqueeze(0)})
    return gate
