"""Risk: how much a comment and its parent resemble the run-up to a personal attack."""

import torch
from torch import Tensor, nn

from rejoinder.domain.tags import TAGS
from rejoinder_inference.architecture import Shape
from rejoinder_inference.models.network import Call, Head, zeroed


class Forecaster(Head):
    """A logistic regression, so that an alert can name the moves that raised it."""

    name = "forecaster"

    def __init__(self, width: int, shape: Shape | None = None) -> None:
        super().__init__(width, shape)
        # Trained with the encoder: the logit that a text gets a hostile reply.
        self.tension = nn.Sequential(nn.LayerNorm(width), zeroed(nn.Linear(width, 1)))
        self.own = zeroed(nn.Linear(len(TAGS) + 1, 1))
        self.inherited = zeroed(nn.Linear(len(TAGS) + 1, 1))

    def forward(
        self,
        reply: Tensor,  # [n, width]
        probabilities: Tensor,  # [n, tags]
        parent: Tensor,  # [n, width]
        parent_tags: Tensor,  # [n, tags]
        has_parent: Tensor,  # [n, 1]: 0 under a submission too
    ) -> Tensor:
        moves = probabilities.sqrt()  # the root lets a faint sign of a tag count
        own = self.own(torch.cat([moves, self.tension(reply)], dim=-1))
        inherited = self.inherited(torch.cat([parent_tags, self.tension(parent)], dim=-1))
        logits: Tensor = own + has_parent * inherited
        return logits

    def calls(self) -> dict[str, Call]:
        widths = self.width, len(TAGS), self.width, len(TAGS), 1
        return {"forward": Call(tuple(torch.rand(5, width) for width in widths), ("logits",))}
