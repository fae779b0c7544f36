"""Trains the model to tell a reply's parent from other comments, and to rate the reply."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import cosine_similarity, cross_entropy

from rejoinder_inference.models import Responsiveness
from rejoinder_inference.steps.overlap import Wording, overlap
from rejoinder_inference.steps.passages import Passage
from rejoinder_training.datasets.batches import Batch, Example
from rejoinder_training.datasets.training_data import TrainingData
from rejoinder_training.fitting.responsiveness import finish_relevance
from rejoinder_training.frozen_model import FrozenModel
from rejoinder_training.losses import partial_cross_entropy
from rejoinder_training.recipes import Recipe
from rejoinder_training.tasks.task import EncodedBatch, Task

_WRONG_PARENTS = 3  # from the reply's own thread, and as many from others
_SHARPNESS = 15.0  # of the softmax over cosines
_ANCHORED_TEXTS = 16  # of a batch, since each costs a further pass
_NEXT_MESSAGE_WEIGHT, _RATING_WEIGHT = 0.4, 2.5


class _Candidate(NamedTuple):
    passage: Passage
    thread: str
    wording: Wording


class ResponsivenessTask(Task):
    network = Responsiveness
    weight = 0.35
    after = ("ncodip",)
    head: Responsiveness

    @classmethod
    def can_learn(cls, data: TrainingData, recipe: Recipe) -> bool:
        parents = (t.turns[place].parent for t in data.threads for place in t.labels)
        reads_parents = data.has_tags and recipe.architecture.context_size > 0
        return reads_parents and any(parent is not None for parent in parents)

    @classmethod
    def finish(cls, frozen: FrozenModel, data: TrainingData, recipe: Recipe) -> FrozenModel:
        return finish_relevance(frozen, data)

    def passages(self, batch: Batch) -> Iterable[Passage]:
        return [example.parent for example in batch.examples]

    def forward(self, batch: Batch, encoded: EncodedBatch) -> Tensor | None:
        replies = [e for e in batch.examples if e.parent and not e.thread.is_invented]
        if not replies:
            return None
        # The wrong parents are the batch's other texts, which are encoded anyway.
        candidates: dict[Passage, _Candidate] = {
            (e.utterances[place],): _Candidate(
                (e.utterances[place],), e.thread.id, Wording.of(e.thread.turns[place].text)
            )
            for e in batch.examples
            for place in (*e.above[-1:], e.place)
            if not e.thread.is_invented
        }
        pairs = [pair for e in replies for pair in _pairs(e, candidates, encoded)]
        examples, parents, overlaps, counts = zip(*pairs, strict=True)
        own = [example.reply for example in examples]
        relevance, rating = self.head(
            encoded.vectors(own),
            encoded.means(own),
            encoded.vectors(parents),
            encoded.means(parents),
            encoded.tensor(overlaps),
        )
        is_true = [parent == e.parent for e, parent in zip(examples, parents, strict=True)]
        ratings = [
            e.label.rating / 3 if true and e.label.rating is not None else math.nan
            for e, true in zip(examples, is_true, strict=True)
        ]
        losses = partial_cross_entropy(relevance[:, 0], encoded.tensor(is_true))
        loss = losses @ encoded.tensor(counts)
        loss += _RATING_WEIGHT * partial_cross_entropy(rating[:, 0], encoded.tensor(ratings)).sum()
        loss += _NEXT_MESSAGE_WEIGHT * self._next_message_loss(replies, list(candidates), encoded)
        return loss / len(batch.examples) + self._anchor_loss(list(candidates), encoded)

    def _anchor_loss(self, texts: list[Passage], encoded: EncodedBatch) -> Tensor | int:
        """The backbone learnt its sense of subject from far more pairs than these labels hold."""
        if not self.recipe.anchor_weight:
            return 0
        some = encoded.rng.sample(texts, min(len(texts), _ANCHORED_TEXTS))
        subjects = self.head.subject(encoded.means(some))
        gaps = 1 - cosine_similarity(subjects, encoded.pretrained_means(some))
        return self.recipe.anchor_weight * gaps.mean()

    def _next_message_loss(
        self, replies: Sequence[Example], candidates: list[Passage], encoded: EncodedBatch
    ) -> Tensor:
        """Keeps the encoder's sense of subject, which training on tags alone wears away."""
        subjects = self.head.subject(encoded.means(candidates))
        own = [candidates.index(example.reply) for example in replies]
        parents = [candidates.index(example.parent) for example in replies]
        is_itself = torch.eye(len(candidates), device=subjects.device)[own]
        logits = _SHARPNESS * (subjects[own] @ subjects.T - 2 * is_itself)
        return cross_entropy(logits, encoded.tensor(parents).long(), reduction="sum")


def _pairs(
    example: Example, candidates: dict[Passage, _Candidate], encoded: EncodedBatch
) -> Iterator[tuple[Example, Passage, list[float], float]]:
    """Gives the reply with its parent and with wrong ones, which together count as much."""
    wording = Wording.of(example.reply[0].own_text)
    yield example, example.parent, overlap(wording, candidates[example.parent].wording), 1.0
    others = [c for p, c in candidates.items() if p not in (example.reply, example.parent)]
    near = [candidate for candidate in others if candidate.thread == example.thread.id]
    far = [candidate for candidate in others if candidate.thread != example.thread.id]
    drawn = [c for cs in (near, far) for c in encoded.rng.sample(cs, min(len(cs), _WRONG_PARENTS))]
    for wrong in drawn:
        yield example, wrong.passage, overlap(wording, wrong.wording), 1 / len(drawn)
