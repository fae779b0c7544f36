"""N-CoDiP's training objectives."""

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid, normalize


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
