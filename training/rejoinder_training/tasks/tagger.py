"""Trains N-CoDiP on the tags."""

import math
from collections.abc import Iterable, Sequence

import torch
from torch import Tensor

from rejoinder.domain.tags import AGREEING, DISAGREEING, HOSTILE, TAG_NAMES
from rejoinder_inference.architecture import Architecture
from rejoinder_inference.models import NCoDiP
from rejoinder_inference.steps.context import Context, context_features
from rejoinder_inference.steps.overlap import Wording, overlap
from rejoinder_inference.steps.passages import Passage
from rejoinder_training.datasets.batches import Batch, Example
from rejoinder_training.datasets.corpus import Label
from rejoinder_training.datasets.training_data import TrainingData
from rejoinder_training.fitting.responsiveness import finish_substance
from rejoinder_training.fitting.tags import finish_tags
from rejoinder_training.frozen_model import FrozenModel
from rejoinder_training.losses import asymmetric_loss, next_message_loss, partial_cross_entropy
from rejoinder_training.recipes import Recipe
from rejoinder_training.tasks.task import CorpusOffsets, EncodedBatch, Task, distillation_loss

# Other corpora say only that a reply has some tag of a group.
_GROUPS = {
    "agree": AGREEING,
    "disagree": DISAGREEING,
    "hostile": HOSTILE.tags,
    "sarcasm": frozenset({"Sarcasm"}),
}
_GROUP_WEIGHT = 0.25
# The asymmetric loss leaves its logits about this far from log odds.
_SLOPE, _INTERCEPT = 2.3, -1.8
_QUARRELSOME = HOSTILE.tags | {"BAD"}


class TaggerTask(Task):
    network = NCoDiP
    after = ("abuse",)  # an abusive comment loses its friendly tags

    def __init__(self, width: int, data: TrainingData, recipe: Recipe) -> None:
        super().__init__(width, data, recipe)
        self.tag_offsets = CorpusOffsets(data, len(TAG_NAMES)).requires_grad_(recipe.human_offsets)
        self.group_offsets = CorpusOffsets(data, len(_GROUPS))

    @classmethod
    def can_learn(cls, data: TrainingData, recipe: Recipe) -> bool:
        return data.has_tags

    @classmethod
    def shape(cls, data: TrainingData, recipe: Recipe) -> Architecture:
        return recipe.architecture

    @classmethod
    def finish(cls, frozen: FrozenModel, data: TrainingData, recipe: Recipe) -> FrozenModel:
        return finish_substance(finish_tags(frozen, data), data)

    def passages(self, batch: Batch) -> Iterable[Passage]:
        parents = [e.parent for e in batch.examples] if self.recipe.next_message_weight else []
        return [*(example.context for example in batch.examples), *parents]

    def forward(self, batch: Batch, encoded: EncodedBatch) -> Tensor | None:
        if not (examples := batch.examples):
            return None
        logits = self._decode(examples, [self._context(e, encoded) for e in examples], encoded)
        loss = self._tag_losses(logits, examples).sum() + self._group_loss(logits, examples)
        loss = loss + self.recipe.teacher_weight * distillation_loss(logits, examples, "ncodip")
        loss = (loss + self._provocation_loss(examples, encoded)) / len(examples)
        weight = self.recipe.next_message_weight
        if weight and (answers := [example for example in examples if example.parent]):
            replies = encoded.vectors(example.reply for example in answers)
            parents = encoded.vectors(example.parent for example in answers)
            loss = (1 - weight) * loss + weight * next_message_loss(replies, parents)
        return loss

    def _decode(
        self,
        examples: Sequence[Example],
        contexts: Sequence[tuple[Passage, Context]],
        encoded: EncodedBatch,
    ) -> Tensor:
        passages, told = zip(*contexts, strict=True)
        features = map(encoded.tensor, context_features(told, self.recipe.architecture))
        replies = encoded.vectors(example.reply for example in examples)
        logits: Tensor = self.head(replies, encoded.vectors(passages), *features)
        return logits

    def _context(self, example: Example, encoded: EncodedBatch) -> tuple[Passage, Context]:
        thread, draw = example.thread, encoded.rng.random
        speakers = [thread.turns[place].speaker for place in (*example.above, example.place)]
        if not example.above or draw() < self.recipe.context_dropout:
            return (), Context([], speakers[-1:])
        tags = [
            frozenset(tag for tag in sorted(tags) if draw() >= self.recipe.context_tag_dropout)
            for tags in (thread.labels.get(place, Label()).tags or () for place in example.above)
        ]
        parent = thread.turns[example.above[-1]].text
        return example.context, Context(tags, speakers, _overlap(example, parent))

    def _provocation_loss(self, examples: Sequence[Example], encoded: EncodedBatch) -> Tensor | int:
        """Sets each reply under a stranger's hostile comment, where its tone must stay its own."""
        hostile = [e for e in examples if _QUARRELSOME & (e.label.tags or frozenset())]
        if not (
            hostile and self.recipe.provocation_weight and self.recipe.architecture.context_size
        ):
            return 0
        contexts = []
        for example in examples:
            stranger = encoded.rng.choice(hostile)
            shared = _overlap(example, stranger.thread.turns[stranger.place].text)
            tags = [stranger.label.tags or frozenset()]
            contexts.append((stranger.reply, Context(tags, [None, None], shared)))
        losses = self._tag_losses(self._decode(examples, contexts, encoded), examples)
        return self.recipe.provocation_weight * losses[:, _columns(_QUARRELSOME)].sum()

    def _tag_losses(self, logits: Tensor, examples: Sequence[Example]) -> Tensor:
        targets = logits.new_tensor([self._targets(example.label) for example in examples])
        asymmetric = self.recipe.loss == "asymmetric"
        losses = (asymmetric_loss if asymmetric else partial_cross_entropy)(
            logits + self.tag_offsets(examples), targets
        )
        counts = [
            [(e.label.tags is not None) * (self.recipe.human_weight if e.thread.by_people else 1.0)]
            for e in examples
        ]
        return losses * logits.new_tensor(counts)

    def _group_loss(self, logits: Tensor, examples: Sequence[Example]) -> Tensor:
        odds = _SLOPE * logits + _INTERCEPT
        groups = torch.stack([odds[:, _columns(tags)].logsumexp(1) for tags in _GROUPS.values()], 1)
        targets = [[e.label.targets.get(name, math.nan) for name in _GROUPS] for e in examples]
        groups = groups + self.group_offsets(examples)
        return _GROUP_WEIGHT * partial_cross_entropy(groups, logits.new_tensor(targets)).sum()

    def _targets(self, label: Label) -> list[float]:
        given = label.tags or frozenset()
        return [
            1.0 if tag in given else self.recipe.doubtful_target * (tag in label.doubtful)
            for tag in TAG_NAMES
        ]


def _overlap(example: Example, parent: str) -> list[float]:
    return overlap(Wording.of(example.reply[0].own_text), Wording.of(parent))


def _columns(tags: frozenset[str]) -> list[int]:
    return [column for column, name in enumerate(TAG_NAMES) if name in tags]
