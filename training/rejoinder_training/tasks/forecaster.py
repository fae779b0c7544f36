"""Trains the forecaster on which comments get a hostile reply."""

from collections.abc import Iterable

from torch import Tensor

from rejoinder.domain.tags import AT_THE_PARENT
from rejoinder_inference.models import Forecaster
from rejoinder_inference.steps.passages import Passage
from rejoinder_training.datasets.batches import Batch, Example
from rejoinder_training.datasets.training_data import TrainingData
from rejoinder_training.fitting.forecaster import fit_forecaster
from rejoinder_training.frozen_model import FrozenModel
from rejoinder_training.losses import partial_cross_entropy
from rejoinder_training.recipes import Recipe
from rejoinder_training.tasks.task import EncodedBatch, Task

_HOSTILE_REPLY = AT_THE_PARENT | {"BAD"}


class ForecasterTask(Task):
    network = Forecaster
    weight = 0.2
    after = ("ncodip",)
    head: Forecaster

    @classmethod
    def can_learn(cls, data: TrainingData, recipe: Recipe) -> bool:
        return data.has_tags

    @classmethod
    def finish(cls, frozen: FrozenModel, data: TrainingData, recipe: Recipe) -> FrozenModel:
        if not data.chains:
            return frozen  # `train forecaster` can finish it later
        return fit_forecaster(frozen, data.chains, data.everyday, recipe.heating_budget)

    def passages(self, batch: Batch) -> Iterable[Passage]:
        return [example.parent for example in _replies(batch)]

    def forward(self, batch: Batch, encoded: EncodedBatch) -> Tensor | None:
        if not (replies := _replies(batch)):
            return None
        logits = self.head.tension(encoded.vectors(example.parent for example in replies))[:, 0]
        is_hostile = [bool(_HOSTILE_REPLY & (e.label.tags or frozenset())) for e in replies]
        return partial_cross_entropy(logits, encoded.tensor(is_hostile)).sum() / len(batch.examples)


def _replies(batch: Batch) -> list[Example]:
    """Leaves out the corpora that were picked, or written, for their hostile replies."""
    return [
        e
        for e in batch.examples
        if e.parent
        and e.label.tags is not None
        and not (e.thread.by_people or e.thread.is_invented)
    ]
