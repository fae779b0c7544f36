"""Whether a reply is about what its parent said, and how much it adds."""

import torch
from torch import Tensor, nn

from rejoinder_inference.architecture import OVERLAP_FEATURES, Shape
from rejoinder_inference.models.network import Call, Head, zeroed

_MANNER, _HIDDEN = 48, 64


class Responsiveness(Head):
    """Relevance is uptake (Demszky et al., 2021): how well the true parent is told from another."""

    name = "responsiveness"

    def __init__(self, width: int, shape: Shape | None = None) -> None:
        super().__init__(width, shape)
        self.subject_shift = zeroed(nn.Linear(width, width))
        self.norm = nn.Sequential(nn.LayerNorm(width), nn.Dropout(0.1))
        self.reply_manner = nn.Linear(width, _MANNER)
        self.parent_manner = nn.Linear(width, _MANNER)
        evidence = 1 + OVERLAP_FEATURES + 3 * _MANNER
        self.relevance = nn.Sequential(
            nn.Linear(evidence, _HIDDEN), nn.ReLU(), nn.Linear(_HIDDEN, 1)
        )
        self.substance = nn.Sequential(
            nn.Linear(width + evidence, _HIDDEN), nn.ReLU(), zeroed(nn.Linear(_HIDDEN, 1))
        )

    def subject(self, mean: Tensor) -> Tensor:
        """Gives a unit vector for what a text is about, from its mean token state."""
        subject: Tensor = mean + self.subject_shift(mean)
        return subject * (subject * subject).sum(-1, keepdim=True).rsqrt()

    def forward(
        self,
        reply: Tensor,
        reply_mean: Tensor,
        parent: Tensor,
        parent_mean: Tensor,
        overlap: Tensor,
    ) -> tuple[Tensor, Tensor]:
        """Gives the logits of relevance and of the expected rating, each [n, 1]."""
        cosine = (self.subject(reply_mean) * self.subject(parent_mean)).sum(-1, keepdim=True)
        # Manner shows that an answer fits a question, and that thanks fit anything.
        u = self.norm(reply)
        r, p = self.reply_manner(u), self.parent_manner(self.norm(parent))
        evidence = torch.cat([5 * cosine, overlap, r, p, r * p], dim=-1)
        relevance = 5 * cosine + self.relevance(evidence)
        return relevance, self.substance(torch.cat([u, evidence], dim=-1))

    def calls(self) -> dict[str, Call]:
        example = *(torch.randn(5, self.width) for _ in range(4)), torch.rand(5, OVERLAP_FEATURES)
        return {"forward": Call(example, ("relevance", "rating"))}
