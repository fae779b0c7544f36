"""The base classifier's loss on one batch."""

from collections.abc import Iterable, Mapping, Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from rejoinder.domain.stance import IRRELEVANT, STANCES, Position
from rejoinder.domain.text import normalise
from rejoinder_inference.encoder import Encoded
from rejoinder_inference.passages import Passage
from rejoinder_inference.rst_lstm import BaseClassifier
from rejoinder_training.batches import Example

# A comment is also set against another thread's claim, to which it is irrelevant. Without that,
# the model tells debate from chat and never reads the claim.
_STRANGER_WEIGHT = 0.3


class PositionLoss(nn.Module):
    """Cross-entropy on both heads, with each class weighted by the inverse of its share."""

    class_weights: Tensor

    def __init__(self, positions: Iterable[Position]) -> None:
        super().__init__()
        counts = nn.functional.one_hot(_classes(positions), len(STANCES)).sum(0) + 1.0  # [2, 4]
        self.register_buffer("class_weights", counts.mean(-1, keepdim=True) / counts)

    def forward(self, logits: Tensor, positions: Sequence[Position]) -> Tensor:
        """logits: [n, 2, 4]. Gives [n]."""
        classes = _classes(positions).to(logits.device)
        heads = [
            cross_entropy(logits[:, head], classes[:, head], weights, reduction="none")
            for head, weights in enumerate(self.class_weights)
        ]
        return heads[0] + heads[1]


class StanceObjective(nn.Module):
    def __init__(self, base: BaseClassifier, positions: Iterable[Position]) -> None:
        super().__init__()
        self.base = base
        self.loss = PositionLoss(positions)

    def passages(self, batch: Sequence[Example]) -> list[Passage]:
        return [passage for text, claim, *_ in _pairs(batch) for passage in (text, claim)]

    def forward(self, batch: Sequence[Example], encoded: Mapping[Passage, Encoded]) -> Tensor:
        if not (pairs := _pairs(batch)):
            return self.loss.class_weights.new_zeros(())
        texts, claims, positions, weights = zip(*pairs, strict=True)
        logits = self.base(*(torch.stack([encoded[p].mean for p in ps]) for ps in (texts, claims)))
        losses: Tensor = self.loss(logits, positions) * logits.new_tensor(weights)
        return losses.sum() / len(batch)


def _pairs(batch: Sequence[Example]) -> list[tuple[Passage, Passage, Position, float]]:
    claims = {claim: (normalise(claim),) for e in batch for claim in e.label.positions}
    pairs: list[tuple[Passage, Passage, Position, float]] = []
    for place, example in enumerate(batch):
        text, own = example.reply.passage, example.label.positions
        pairs += [(text, claims[claim], position, 1 / len(own)) for claim, position in own.items()]
        if own and (others := [claim for claim in claims if claim not in own]):
            pairs.append((text, claims[others[place % len(others)]], IRRELEVANT, _STRANGER_WEIGHT))
    return pairs


def _classes(positions: Iterable[Position]) -> Tensor:
    return torch.tensor([[STANCES.index(label) for label in position] for position in positions])
