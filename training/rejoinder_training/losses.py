"""The losses that torch does not have."""

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import (
    binary_cross_entropy_with_logits,
    cross_entropy,
    logsigmoid,
    normalize,
)

from rejoinder.domain.stance import STANCES
from rejoinder_training.datasets.corpus import GoldPosition

_UNLABELLED = -1


def asymmetric_loss(
    logits: Tensor,
    targets: Tensor,
    gamma_positive: float = 1.0,
    gamma_negative: float = 4.0,
    margin: float = 0.05,
) -> Tensor:
    """The loss of Ridnik et al. (2021), for each reply and tag. A soft target mixes both cases."""
    p = logits.sigmoid()
    shifted = (p - margin).clamp(min=0)
    positive = (1 - p) ** gamma_positive * logsigmoid(logits)
    negative = shifted**gamma_negative * torch.log1p(-shifted)
    return -(targets * positive + (1 - targets) * negative)


def next_message_loss(replies: Tensor, parents: Tensor) -> Tensor:
    """Draws each reply toward its parent and away from the other replies' parents.

    The paper sums the cosines. Means keep the two terms in balance at any batch size.
    """
    cosines = normalize(replies) @ normalize(parents).T  # [n, n]
    n = len(cosines)
    matched = cosines.trace()
    return (cosines.sum() - matched) / max(n * (n - 1), 1) - matched / max(n, 1)


def partial_cross_entropy(logits: Tensor, targets: Tensor) -> Tensor:
    """Binary cross-entropy that is 0 wherever the target is NaN, which stands for unknown."""
    losses = binary_cross_entropy_with_logits(logits, targets.nan_to_num(), reduction="none")
    return losses * ~targets.isnan()


class PositionLoss(nn.Module):
    """Cross-entropy on stance and premise, with each class weighted by the inverse of its share.

    A `power` under 1 softens the weights, for labels of which most are irrelevant.
    """

    class_weights: Tensor

    def __init__(self, positions: Iterable[GoldPosition], power: float = 0.6) -> None:
        super().__init__()
        counts = (_classes(positions)[..., None] == torch.arange(len(STANCES))).sum(0) + 1.0
        self.register_buffer("class_weights", (counts.mean(-1, keepdim=True) / counts) ** power)

    def forward(self, logits: Tensor, positions: Sequence[GoldPosition]) -> Tensor:
        """logits: [n, 2 * stances]. Gives [n]."""
        classes, heads = _classes(positions).to(logits.device), logits.chunk(2, dim=-1)
        stance, premise = (
            cross_entropy(head, gold, weights, reduction="none", ignore_index=_UNLABELLED)
            for head, gold, weights in zip(heads, classes.T, self.class_weights, strict=True)
        )
        return stance + premise


def _classes(positions: Iterable[GoldPosition]) -> Tensor:
    return torch.tensor([[STANCES.index(x) if x else _UNLABELLED for x in p] for p in positions])
