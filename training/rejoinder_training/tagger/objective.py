"""The tagger's loss on one batch."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from rejoinder.domain.tags import TAG_NAMES
from rejoinder_inference.context import decode
from rejoinder_inference.encoder import Encoded
from rejoinder_inference.ncodip import Decoder
from rejoinder_inference.passages import Passage
from rejoinder_training.batches import Example
from rejoinder_training.corpus import Label
from rejoinder_training.recipes import Recipe
from rejoinder_training.tagger.losses import asymmetric_loss, next_message_loss


class TaggerObjective(nn.Module):
    def __init__(self, decoder: Decoder, recipe: Recipe) -> None:
        super().__init__()
        self.decoder = decoder
        self.recipe = recipe
        # The human-labelled sample is all hostile. These absorb its priors, and are not shipped.
        self.human_offsets = nn.Parameter(
            torch.zeros(len(TAG_NAMES)), requires_grad=recipe.human_offsets
        )

    def passages(self, batch: Sequence[Example]) -> list[Passage]:
        tagged = _tagged(batch)
        parents = [example.parent for example in tagged] if self.recipe.next_message_weight else []
        return [*(p for e in tagged for p in (e.reply.passage, e.reply.context)), *parents]

    def forward(self, batch: Sequence[Example], encoded: Mapping[Passage, Encoded]) -> Tensor:
        if not (batch := _tagged(batch)):
            return self.human_offsets.new_zeros(())
        vectors = {passage: each.vector for passage, each in encoded.items()}
        logits: Tensor = decode(self.decoder, [example.reply for example in batch], vectors)
        loss = self._tag_loss(logits, batch)
        if any(taught := [example.label.taught for example in batch]):  # all of a run, or none
            gaps = logits - logits.new_tensor(taught)
            loss = loss + self.recipe.teacher_weight * gaps.square().sum() / len(batch)
        weight = self.recipe.next_message_weight
        if answers := [example for example in batch if example.parent] if weight else []:
            replies = torch.stack([vectors[example.reply.passage] for example in answers])
            parents = torch.stack([vectors[example.parent] for example in answers])
            loss = (1 - weight) * loss + weight * next_message_loss(replies, parents)
        return loss

    def _tag_loss(self, logits: Tensor, batch: Sequence[Example]) -> Tensor:
        targets = logits.new_tensor([self._targets(example.label) for example in batch])
        by_people = logits.new_tensor([example.by_people for example in batch])
        logits = logits + by_people.unsqueeze(-1) * self.human_offsets
        if self.recipe.loss == "asymmetric":
            losses = asymmetric_loss(logits, targets)
        else:
            losses = binary_cross_entropy_with_logits(logits, targets, reduction="none")
        counts = 1 + by_people * (self.recipe.human_weight - 1)
        return (losses.sum(-1) * counts).mean()

    def _targets(self, label: Label) -> list[float]:
        given = label.tags or frozenset()
        return [
            1.0 if tag in given else self.recipe.doubtful_target * (tag in label.doubtful)
            for tag in TAG_NAMES
        ]


def _tagged(batch: Sequence[Example]) -> list[Example]:
    return [example for example in batch if example.label.tags is not None]
