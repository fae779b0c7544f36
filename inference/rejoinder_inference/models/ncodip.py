"""N-CoDiP (Tsur and Tulpan, 2023): a reply and its context to a score for each of 31 tags."""

import torch
from torch import Tensor, nn
from torch.nn.functional import elu, glu, relu

from rejoinder.domain.tags import TAGS
from rejoinder_inference.architecture import OVERLAP_FEATURES, Architecture
from rejoinder_inference.models.network import Call, Head, zeroed


class GatedResidualNetwork(nn.Module):
    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.w1 = nn.Linear(width, width)
        self.w2 = nn.Linear(width, width)
        self.w3 = nn.Linear(width, width, bias=False)
        self.dropout = nn.Dropout(dropout)
        self.gate = nn.Linear(width, 2 * width)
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
        hidden = relu(self.first(z)).view(z.shape[0], len(TAGS), -1)
        return (hidden * self.second).sum(-1) + self.bias


class Interplay(nn.Module):
    """Ours: what the reply and its context have in common, which a sum of the two cannot show."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.mix = zeroed(nn.Linear(width + OVERLAP_FEATURES, width, bias=False))

    def forward(self, u: Tensor, c: Tensor, overlap: Tensor) -> Tensor:
        shared: Tensor = self.mix(torch.cat([self.norm(u) * self.norm(c) / 4, overlap], dim=-1))
        return shared


class NCoDiP(Head):
    """Everything above the encoder. It is small, so it can run once for each level of a branch."""

    name = "ncodip"
    shape_type = Architecture

    def __init__(self, width: int, shape: Architecture) -> None:
        super().__init__(width, shape)
        self.turn_features = shape.turn_features
        self.no_context = nn.Parameter(torch.zeros(width))
        # The last is for an ancestor without tags.
        self.label_embeddings = nn.Parameter(torch.randn(len(TAGS) + 1, width) * 0.5)
        self.context_grn = GatedResidualNetwork(width, shape.dropout)
        self.reply_grn = GatedResidualNetwork(width, shape.dropout)
        self.interplay = Interplay(width).requires_grad_(shape.interplay)
        self.dropout = nn.Dropout(shape.dropout)
        self.heads = TagHeads(width + shape.turn_features, shape.head_size)

    def forward(
        self,
        reply: Tensor,  # [n, width]: the paper's u
        context: Tensor,  # [n, width]: its c
        has_context: Tensor,  # [n, 1]
        label_shares: Tensor,  # [n, tags + 1]: the ancestors' tags, each row summing to 1
        overlap: Tensor,  # [n, OVERLAP_FEATURES]
        turns: Tensor,  # [n, turn_features]
    ) -> Tensor:
        c = has_context * context + (1 - has_context) * self.no_context
        u = reply + has_context * self.interplay(reply, c, overlap)
        labels = label_shares @ self.label_embeddings  # the paper's l
        z = self.dropout(self.reply_grn(u, self.context_grn(c, labels)))
        logits: Tensor = self.heads(torch.cat([z, turns], dim=-1))  # [n, tags]
        return logits

    def calls(self) -> dict[str, Call]:
        widths = self.width, self.width, 1, len(TAGS) + 1, OVERLAP_FEATURES, self.turn_features
        return {"forward": Call(tuple(torch.rand(5, width) for width in widths), ("logits",))}
