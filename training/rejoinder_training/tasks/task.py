"""The protocol by which the trainer trains any head, on one pass of the shared encoder."""

import random
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from rejoinder_inference.architecture import Shape
from rejoinder_inference.models import Head
from rejoinder_inference.steps.passages import Passage, WholeInput
from rejoinder_training.datasets.batches import Batch, Example
from rejoinder_training.datasets.training_data import TrainingData
from rejoinder_training.frozen_model import FrozenModel
from rejoinder_training.recipes import Recipe


@dataclass(frozen=True, slots=True)
class EncodedBatch:
    """The encoder's outputs for every passage that a task asked for, and for the excerpts."""

    rows: Mapping[Passage, int]
    all_vectors: Tensor
    all_means: Tensor
    excerpts: Sequence[WholeInput]
    tokens: Tensor  # the excerpts' states, end to end
    rng: random.Random  # seeded by the step, so that a resumed run draws the same
    pretrained_means: Callable[[Sequence[Passage]], Tensor]  # as they were before any tuning

    def vectors(self, passages: Iterable[Passage]) -> Tensor:
        """Gives what the tagger reads. Any row stands for an empty passage."""
        return self.all_vectors[[self.rows[passage] if passage else 0 for passage in passages]]

    def means(self, passages: Iterable[Passage]) -> Tensor:
        """Gives the means of the tokens' states."""
        return self.all_means[[self.rows[passage] for passage in passages]]

    def tensor(self, values: object) -> Tensor:
        """Puts values beside the encoder's outputs."""
        return torch.as_tensor(values, dtype=torch.float32, device=self.all_vectors.device)


class Task(nn.Module):
    network: ClassVar[type[Head]]
    weight: ClassVar[float] = 1.0  # of its loss, beside the tagger's
    after: ClassVar[tuple[str, ...]] = ()  # the networks that must be finished before this one

    def __init__(self, width: int, data: TrainingData, recipe: Recipe) -> None:
        super().__init__()
        self.recipe = recipe
        self.head = self.network(width, self.shape(data, recipe))

    @classmethod
    def can_learn(cls, data: TrainingData, recipe: Recipe) -> bool:
        """Says whether the data holds anything for this task."""
        raise NotImplementedError

    @classmethod
    def shape(cls, data: TrainingData, recipe: Recipe) -> Shape | None:
        """Chooses the head's options, if it has any."""
        return None

    def passages(self, batch: Batch) -> Iterable[Passage]:
        """Names what the encoder must read besides the batch's replies and excerpts."""
        return ()

    def forward(self, batch: Batch, encoded: EncodedBatch) -> Tensor | None:
        """Gives the loss on a batch, or None if the batch holds nothing for this task."""
        raise NotImplementedError

    @classmethod
    def finish(cls, frozen: FrozenModel, data: TrainingData, recipe: Recipe) -> FrozenModel:
        """Fits whatever stands on the trained head, such as its thresholds."""
        return frozen


class CorpusOffsets(nn.Module):
    """Absorbs the priors of each corpus that people labelled by other rules. It is not shipped."""

    def __init__(self, data: TrainingData, outputs: int) -> None:
        super().__init__()
        corpora = sorted({thread.corpus for thread in data.threads if thread.by_people})
        self._rows = {corpus: row for row, corpus in enumerate(corpora, start=1)}
        self.offsets = nn.Embedding.from_pretrained(
            torch.zeros(1 + len(corpora), outputs), freeze=False, padding_idx=0
        )

    def forward(self, examples: Sequence[Example]) -> Tensor:
        rows = [self._rows.get(example.thread.corpus, 0) for example in examples]
        # They must move by whole logits before the head learns the priors in their place.
        offsets: Tensor = 10 * self.offsets(torch.tensor(rows, device=self.offsets.weight.device))
        return offsets


def distillation_loss(logits: Tensor, examples: Sequence[Example], network: str) -> Tensor:
    """Sums the cross-entropy with a teacher's probabilities, over the examples that have them."""
    rows = [row for row, example in enumerate(examples) if network in example.label.teacher_logits]
    taught = logits.new_tensor([examples[row].label.teacher_logits[network] for row in rows])
    targets = taught.view(-1, logits.shape[1]).sigmoid()
    return binary_cross_entropy_with_logits(logits[rows], targets, reduction="sum")
