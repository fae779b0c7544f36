"""N-CoDiP (Tsur and Tulpan, 2023): a reply and its context to 31 tag scores."""

import torch
from torch import Tensor, nn
from torch.nn.functional import elu, glu, relu

from rejoinder.tagset import TAGS
from rejoinder_inference.architecture import Architecture


class GatedResidualNetwork(nn.Module):
    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.w1 = nn.Linear(width, width)
        self.w2 = nn.Linear(width, width)
        self.w3 = nn.Linear(width, width, bias=False)
        self.gate = nn.Linear(width, 2 * width)
        self.dropout = nn.Dropout(dropout)
        self.norm = nn.LayerNorm(width)

    def forward(self, x: Tensor, c: Tensor) -> Tensor:
        eta = self.w1(elu(self.w2(x) + self.w3(c)))
        joined: Tensor = self.norm(x + glu(self.gate(self.dropout(eta))))
        return joined


class TagHeads(nn.Module):
    """An independent two-layer network for each tag, all run at once."""

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.first = nn.Linear(width, len(TAGS) * hidden)
        self.second = nn.Parameter(torch.randn(len(TAGS), hidden) * hidden**-0.5 / 2)
        self.bias = nn.Parameter(torch.full((len(TAGS),), -1.0))  # most tags are rare

    def forward(self, z: Tensor) -> Tensor:
        hidden = relu(self.first(z)).reshape(-1, *self.second.shape)  # [n, tags, hidden]
        return (hidden * self.second).sum(-1) + self.bias


class Decoder(nn.Module):
    """Everything above the encoder. It is small, so it can run once for each level of a branch."""

    def __init__(self, width: int, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture
        self.no_context = nn.Parameter(torch.zeros(width))
        # The last row stands for an ancestor without tags.
        self.label_embeddings = nn.Parameter(torch.randn(len(TAGS) + 1, width) * 0.5)
        self.context_grn = GatedResidualNetwork(width, architecture.dropout)
        self.reply_grn = GatedResidualNetwork(width, architecture.dropout)
        self.dropout = nn.Dropout(architecture.dropout)
        turns = (architecture.context_size + 1) ** 2 if architecture.speaker_turns else 0
        self.heads = TagHeads(width + turns, architecture.head_size)

    def forward(self, u: Tensor, c: Tensor, label_shares: Tensor, turns: Tensor) -> Tensor:
        """u, c: [n, width]; label_shares: [n, tags + 1]; turns: [n, (k + 1)²]. Gives logits."""
        labels = label_shares @ self.label_embeddings  # the paper's l: a mean of embeddings
        if not self.architecture.label_embeddings:
            labels = torch.zeros_like(labels)
        z = self.dropout(self.reply_grn(u, self.context_grn(c, labels)))
        if self.architecture.speaker_turns:
            z = torch.cat([z, turns], dim=-1)
        logits: Tensor = self.heads(z)  # [n, tags]
        return logits
