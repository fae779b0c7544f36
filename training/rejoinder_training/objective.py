"""The loss on one batch. A further task on the shared encoder adds its term here."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from rejoinder.tagset import TAG_NAMES
from rejoinder_inference.context import decode
from rejoinder_inference.ncodip import NCoDiP
from rejoinder_inference.passages import PassageReader
from rejoinder_training.batches import Example
from rejoinder_training.corpus import Label
from rejoinder_training.losses import asymmetric_loss, next_message_loss
from rejoinder_training.recipes import Recipe


class TaggerObjective(nn.Module):
    def __init__(self, model: NCoDiP, reader: PassageReader, recipe: Recipe) -> None:
        super().__init__()
        self.model = model
        self.reader = reader
        self.recipe = recipe
        # The human-labelled sample is all hostile. These absorb its priors, and are not shipped.
        self.human_offsets = nn.Parameter(
            torch.zeros(len(TAG_NAMES)), requires_grad=recipe.human_offsets
        )

    def forward(self, batch: Sequence[Example]) -> Tensor:
        weight = self.recipe.next_message_weight
        answers = [example for example in batch if example.parent] if weight else []
        wanted = [passage for e in batch for passage in (e.reply.passage, e.reply.context)]
        passages = [p for p in dict.fromkeys(wanted + [e.parent for e in answers]) if p]
        encoded = self.model.encoder([self.reader.read(passage) for passage in passages])
        vectors = dict(zip(passages, encoded, strict=True))

        logits = decode(self.model.decoder, [example.reply for example in batch], vectors)
        loss = self._tag_loss(logits, batch)
        if answers:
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
        return (losses.sum(-1) * (1 + by_people * (self.recipe.human_weight - 1))).mean()

    def _targets(self, label: Label) -> list[float]:
        return [
            1.0 if tag in label.tags else self.recipe.doubtful_target * (tag in label.doubtful)
            for tag in TAG_NAMES
        ]
