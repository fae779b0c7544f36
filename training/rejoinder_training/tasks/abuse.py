"""Trains the abuse heads."""

import math

from torch import Tensor

from rejoinder.domain.abuse import ABUSE_KINDS
from rejoinder.domain.tags import HOSTILE
from rejoinder_inference.models import Abuse
from rejoinder_training.datasets.batches import Batch
from rejoinder_training.datasets.comment_labels import FLAGS
from rejoinder_training.datasets.corpus import Label
from rejoinder_training.datasets.training_data import TrainingData
from rejoinder_training.fitting.abuse import finish_abuse
from rejoinder_training.frozen_model import FrozenModel
from rejoinder_training.losses import partial_cross_entropy
from rejoinder_training.recipes import Recipe
from rejoinder_training.tasks.task import CorpusOffsets, EncodedBatch, Task, distillation_loss


class AbuseTask(Task):
    network = Abuse
    weight = 1.2

    def __init__(self, width: int, data: TrainingData, recipe: Recipe) -> None:
        super().__init__(width, data, recipe)
        self.offsets = CorpusOffsets(data, len(FLAGS))

    @classmethod
    def can_learn(cls, data: TrainingData, recipe: Recipe) -> bool:
        return any(label.targets.get(kind) for label in data.labels for kind in ABUSE_KINDS)

    @classmethod
    def finish(cls, frozen: FrozenModel, data: TrainingData, recipe: Recipe) -> FrozenModel:
        return finish_abuse(frozen, data, recipe)

    def forward(self, batch: Batch, encoded: EncodedBatch) -> Tensor | None:
        if not (examples := batch.examples):
            return None
        logits = self.head(encoded.vectors(example.reply for example in examples))
        targets = encoded.tensor([_targets(example.label) for example in examples])
        loss = partial_cross_entropy(logits + self.offsets(examples), targets).sum()
        taught = self.recipe.teacher_weight / 2 * distillation_loss(logits, examples, "abuse")
        return (loss + taught) / len(examples)


def _targets(label: Label) -> list[float]:
    """A comment without flags is taken as harmless only if its tags show no hostility."""
    is_calm = label.tags is not None and not HOSTILE.tags & (label.tags | label.doubtful)
    return [label.targets.get(flag, 0.0 if is_calm else math.nan) for flag in FLAGS]
