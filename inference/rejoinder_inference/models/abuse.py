"""The abuse heads. They read the reply alone, so no parent can make a calm reply look hostile."""

import torch
from torch import Tensor, nn

from rejoinder.domain.abuse import ABUSE_KINDS
from rejoinder_inference.architecture import Shape
from rejoinder_inference.models.network import Call, Head

_HIDDEN = 128


class Abuse(Head):
    name = "abuse"

    def __init__(self, width: int, shape: Shape | None = None) -> None:
        super().__init__(width, shape)
        self.layers = nn.Sequential(
            nn.LayerNorm(width),
            nn.Dropout(0.1),
            nn.Linear(width, _HIDDEN),
            nn.ReLU(),
            # The last output, for an objection to abuse, only helps training to tell the two apart.
            last := nn.Linear(_HIDDEN, len(ABUSE_KINDS) + 1),
        )
        nn.init.constant_(last.bias, -3.0)  # abuse is rare

    def forward(self, reply: Tensor) -> Tensor:
        logits: Tensor = self.layers(reply)  # [n, kinds + 1]
        return logits

    def calls(self) -> dict[str, Call]:
        return {"forward": Call((torch.randn(5, self.width),), ("logits",))}
