"""Fits what stands on the frozen base classifier: claim test, Tree-LSTM and thread layer."""

import random
from collections.abc import Mapping, Sequence

import numpy as np
import torch
from msgspec.structs import replace
from torch import Tensor, nn

from rejoinder_inference.architecture import STANCE_SCORES, RstLstmShape
from rejoinder_inference.models import RstLstm
from rejoinder_inference.models.rst_lstm import TreeLstmCell
from rejoinder_inference.runtimes.on_torch import build_network
from rejoinder_inference.steps.forest import Forest
from rejoinder_inference.steps.stance import StancePredictor, thread_features
from rejoinder_training.datasets.titles import titles_of
from rejoinder_training.datasets.training_data import TrainingData
from rejoinder_training.evaluation.stance_cases import Case, read_cases
from rejoinder_training.fitting.lbfgs import minimise
from rejoinder_training.fitting.stance_stages import Stages
from rejoinder_training.frozen_model import FrozenModel
from rejoinder_training.logistic import logistic, with_ones
from rejoinder_training.losses import PositionLoss
from rejoinder_training.recipes import Recipe

_STEPS = 400
_BATCH_SIZE = 32
_RATE = 1e-2
_WEIGHT_DECAY = 0.1
_THREAD_PENALTY = 2.5


def finish_stance(frozen: FrozenModel, data: TrainingData, recipe: Recipe) -> FrozenModel:
    frozen = fit_claim_gate(frozen, titles_of(data.threads) | dict(data.titles))
    shape, stages = recipe.rst_lstm, Stages.of(data.threads, recipe.unseen_share)
    frozen = fit_tree(
        frozen, read_cases(frozen, stages.tree, shape.single_pass), shape, recipe.seed
    )
    unseen = read_cases(frozen, stages.thread, shape.single_pass)
    return fit_thread_layer(frozen, unseen, shape) if unseen else frozen


def fit_claim_gate(frozen: FrozenModel, titles: Mapping[str, bool]) -> FrozenModel:
    """Every title passes unless there are titles of both kinds to learn from."""
    head, targets = _head(frozen), np.array(list(titles.values()), float)
    weights = np.zeros(1 + head.width)
    if len(set(targets)) == 2:
        vectors = frozen.encoder.vectors(((title,) for title in titles), {})
        features = with_ones(np.stack([vectors[title,].mean for title in titles]))
        balance = np.where(targets, 1 - targets.mean(), targets.mean())
        weights = logistic(features, targets, weights, balance)
    fitted = {"bias": torch.tensor(weights[:1]), "weight": torch.tensor(weights[None, 1:])}
    head.claim_gate.load_state_dict(fitted)
    return frozen.with_head(head)


def fit_tree(
    frozen: FrozenModel, cases: Sequence[Case], shape: RstLstmShape, seed: int
) -> FrozenModel:
    """Fits the paper's model, without the thread layer."""
    head, rng, cases = _head(frozen), random.Random(seed), _with_claims(cases)
    torch.manual_seed(seed)
    head.tree, head.shape = TreeLstmCell(shape.hidden), replace(shape, thread=False)
    loss = PositionLoss(case.gold for case in cases)
    optimiser = torch.optim.AdamW(head.tree.parameters(), _RATE, weight_decay=_WEIGHT_DECAY)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1.0, 0.0, _STEPS)
    for _ in range(_STEPS if shape.tree else 0):
        batch = rng.sample(cases, min(_BATCH_SIZE, len(cases)))
        forest = Forest([case.reading.tree for case in batch], shape.relations)
        inputs = torch.tensor(forest.inputs(np.concatenate([c.reading.scores for c in batch])))
        states = torch.zeros(len(inputs) + 1, 2, shape.hidden)
        logits = forest.fold(head, inputs, states, torch.zeros(len(inputs), STANCE_SCORES))
        loss(logits, [case.gold for case in batch]).mean().backward()
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
    return frozen.with_head(head)


def fit_thread_layer(
    frozen: FrozenModel, cases: Sequence[Case], shape: RstLstmShape
) -> FrozenModel:
    """Fits on threads that the base classifier has not seen, or it would trust the text alone."""
    head, cases = _head(frozen), _with_claims(cases)
    head.shape = shape
    readings, gold = [case.reading for case in cases], [case.gold for case in cases]
    of_text = StancePredictor(frozen.model, frozen.runtime).of_text(readings)
    features = list(map(torch.tensor, thread_features(readings, of_text, shape)))
    loss, layers = PositionLoss(gold), nn.ModuleList([head.thread, head.moves])

    def cost() -> Tensor:
        penalty = head.thread.weight.square().sum() + head.moves.weight.square().sum()
        fit: Tensor = loss(head.in_thread(*features), gold).sum()
        return (fit + _THREAD_PENALTY * penalty) / len(cases)

    minimise(cost, layers)
    return frozen.with_head(head)


def _head(frozen: FrozenModel) -> RstLstm:
    head = build_network(frozen.model, RstLstm.name)
    assert isinstance(head, RstLstm)
    return head


def _with_claims(cases: Sequence[Case]) -> Sequence[Case]:
    return [case for case in cases if case.reading.claim.logit >= 0] or cases
