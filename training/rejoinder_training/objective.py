"""The loss on one batch: every task's term, from one pass of the shared encoder."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from rejoinder.domain.stance import Position
from rejoinder_inference.passages import PassageReader
from rejoinder_training.batches import Example
from rejoinder_training.networks import Network
from rejoinder_training.parser.documents import Annotated
from rejoinder_training.parser.objective import ParserObjective
from rejoinder_training.recipes import Recipe
from rejoinder_training.stance.objective import StanceObjective
from rejoinder_training.tagger.objective import TaggerObjective


@dataclass(frozen=True, slots=True)
class Batch:
    examples: Sequence[Example]
    excerpts: Sequence[Annotated]


class Objective(nn.Module):
    def __init__(
        self, network: Network, reader: PassageReader, recipe: Recipe, positions: Sequence[Position]
    ) -> None:
        super().__init__()
        model = network.models
        self.network = network
        self.weights = network.weights
        self.reader = reader
        self.recipe = recipe
        self.tagger = model.decoder and TaggerObjective(model.decoder, recipe)
        self.stance = model.base and StanceObjective(model.base, positions)
        self.parser = model.parser and ParserObjective(model.parser)

    def forward(self, batch: Batch) -> Tensor:
        tasks = [task for task in (self.tagger, self.stance) if task]
        wanted = dict.fromkeys(p for task in tasks for p in task.passages(batch.examples) if p)
        texts = [self.reader.read_whole(excerpt.utterance) for excerpt in batch.excerpts]
        encoded = self.network.encoder(
            [*map(self.reader.read, wanted), *(t.passage for t in texts)]
        )
        by_passage = dict(zip(wanted, encoded, strict=False))

        loss = torch.zeros((), device=self.network.backbone.device)
        if self.tagger:
            loss = loss + self.tagger(batch.examples, by_passage)
        if self.stance:
            loss = loss + self.recipe.stance_weight * self.stance(batch.examples, by_passage)
        if self.parser and texts:
            states = [each.tokens for each in encoded[len(wanted) :]]
            loss = loss + self.recipe.parser_weight * self.parser(batch.excerpts, texts, states)
        return loss
