"""Trains RST-LSTM's base classifier. The Tree-LSTM is fitted once that is frozen."""

from collections.abc import Iterable

from torch import Tensor

from rejoinder.domain.stance import IRRELEVANT
from rejoinder.domain.text import normalise
from rejoinder_inference.architecture import RstLstmShape
from rejoinder_inference.models import RstLstm
from rejoinder_inference.steps.passages import Passage
from rejoinder_training.datasets.batches import Batch
from rejoinder_training.datasets.corpus import GoldPosition
from rejoinder_training.datasets.training_data import TrainingData
from rejoinder_training.fitting.stance import finish_stance
from rejoinder_training.fitting.stance_stages import Stages
from rejoinder_training.frozen_model import FrozenModel
from rejoinder_training.losses import PositionLoss
from rejoinder_training.recipes import Recipe
from rejoinder_training.tasks.task import EncodedBatch, Task

# A comment is also set against another thread's claim, to which it is irrelevant. Without that,
# the model tells debate from chat and never reads the claim.
_STRANGER_WEIGHT = 0.3


class StanceTask(Task):
    network = RstLstm
    weight = 0.22
    after = ("ncodip", "rst_parser")
    head: RstLstm

    def __init__(self, width: int, data: TrainingData, recipe: Recipe) -> None:
        super().__init__(width, data, recipe)
        self._unseen = {t.id for t in Stages.of(data.threads, recipe.unseen_share).thread}
        self.loss = PositionLoss(p for label in data.labels for p in label.positions.values())

    @classmethod
    def can_learn(cls, data: TrainingData, recipe: Recipe) -> bool:
        return any(label.positions for label in data.labels)

    @classmethod
    def shape(cls, data: TrainingData, recipe: Recipe) -> RstLstmShape:
        return recipe.rst_lstm

    @classmethod
    def finish(cls, frozen: FrozenModel, data: TrainingData, recipe: Recipe) -> FrozenModel:
        return finish_stance(frozen, data, recipe)

    def passages(self, batch: Batch) -> Iterable[Passage]:
        return [claim for _, claim, *_ in self._pairs(batch)]

    def forward(self, batch: Batch, encoded: EncodedBatch) -> Tensor | None:
        if not (pairs := self._pairs(batch)):
            return None
        texts, claims, positions, weights = zip(*pairs, strict=True)
        logits = self.head.score_nodes(encoded.means(texts), encoded.means(claims))
        loss: Tensor = self.loss(logits, positions) @ encoded.tensor(weights)
        return loss / len(batch.examples)

    def _pairs(self, batch: Batch) -> list[tuple[Passage, Passage, GoldPosition, float]]:
        examples = [e for e in batch.examples if e.thread.id not in self._unseen]
        names = dict.fromkeys(claim for example in examples for claim in example.label.positions)
        claims = {claim: (normalise(claim),) for claim in names}
        pairs: list[tuple[Passage, Passage, GoldPosition, float]] = []
        for place, example in enumerate(examples):
            text, own = example.reply, example.label.positions
            pairs += [(text, claims[claim], gold, 1 / len(own)) for claim, gold in own.items()]
            if own and (others := [claim for claim in claims if claim not in own]):
                stranger = claims[others[place % len(others)]]
                pairs.append((text, stranger, IRRELEVANT, _STRANGER_WEIGHT))
        return pairs
