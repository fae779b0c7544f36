"""The parser's weights: scores for units' starts, for splits and joins, and for relations."""

from collections.abc import Sequence

import msgspec
import torch
from torch import Tensor, nn
from torch.nn.functional import gelu

from rejoinder.rst import Nuclearity
from rejoinder_inference.encoder import span_means
from rejoinder_inference.rst.layout import TOKEN_FEATURES, Layout
from rejoinder_inference.rst.search import Cut

_SIZES = 8  # buckets for a span's units: 1, 2, 3 to 4, 5 to 8 and so on


class ParserShape(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    labels: tuple[tuple[str, Nuclearity], ...]  # the relations that the treebank has
    hidden: int = 192
    dropout: float = 0.2


class ParserNetwork(nn.Module):
    def __init__(self, width: int, shape: ParserShape) -> None:
        super().__init__()
        self.shape = shape
        hidden = shape.hidden
        self.dropout = nn.Dropout(shape.dropout)
        self.token = nn.Linear(width, hidden)
        self.features = nn.Linear(TOKEN_FEATURES, hidden, bias=False)
        self.segmenter = _two_layers(2 * hidden, hidden // 2, 1)
        self.unit = nn.Linear(3 * hidden, hidden)
        self.roles = nn.Linear(hidden, 6 * hidden)
        self.sizes = nn.Embedding(2 * _SIZES, hidden)
        nn.init.normal_(self.sizes.weight, std=0.1)
        self.structure = _two_layers(hidden, hidden // 2, 2)
        self.relation = _two_layers(hidden, hidden, len(shape.labels))

    def read_tokens(self, states: Tensor, layout: Layout) -> Tensor:
        """[tokens, hidden], from the encoder's [tokens, width]."""
        features = states.new_tensor(layout.features())
        return gelu(self.token(self.dropout(states)) + self.features(features))

    def start_logits(self, tokens: Tensor) -> Tensor:
        """[tokens]: whether a unit starts there. It means nothing at a text's first token."""
        logits: Tensor = self.segmenter(torch.cat([tokens.roll(1, 0), tokens], dim=-1))
        return logits.squeeze(-1)

    def read_units(self, tokens: Tensor, edges: Sequence[int]) -> "Units":
        """`edges` holds each unit's first token, then the number of tokens."""
        at = torch.tensor(edges, device=tokens.device)
        first, last, mean = tokens[at[:-1]], tokens[at[1:] - 1], span_means(tokens, at[:-1], at[1:])
        units = gelu(self.unit(torch.cat([first, last, mean], dim=-1)))  # [units, hidden]
        return Units(self, self.roles(self.dropout(units)))


class Units:
    """Scores for pairs of neighbouring spans. A span is its first, last and mean unit."""

    def __init__(self, network: ParserNetwork, roles: Tensor) -> None:
        self._network = network
        # The first layer is applied to each unit once, so a pair costs only a few additions.
        *self._ends, left, right = roles.chunk(6, dim=-1)
        self._sums = [torch.cat([torch.zeros_like(r[:1]), r.cumsum(0)]) for r in (left, right)]

    def split_logits(self, cuts: Sequence[Cut]) -> Tensor:
        """[cuts]: to be compared among the cuts of one span."""
        logits: Tensor = self._network.structure(self._pairs(cuts))
        return logits[:, 0]

    def join_logits(self, cuts: Sequence[Cut]) -> Tensor:
        """[cuts]: whether two spans of whole paragraphs form a node."""
        logits: Tensor = self._network.structure(self._pairs(cuts))
        return logits[:, 1]

    def label_logits(self, cuts: Sequence[Cut]) -> Tensor:
        """[cuts, labels]."""
        logits: Tensor = self._network.relation(self._pairs(cuts))
        return logits

    def _pairs(self, cuts: Sequence[Cut]) -> Tensor:
        device = self._sums[0].device
        start, split, end = torch.tensor(cuts, dtype=torch.long, device=device).reshape(-1, 3).T
        ends = (start, split - 1, split, end - 1)
        total = torch.stack([role[at] for role, at in zip(self._ends, ends, strict=True)]).sum(0)
        for side, (i, j) in enumerate(((start, split), (split, end))):
            size = (j - i).log2().ceil().long().clamp(max=_SIZES - 1)
            mean = (self._sums[side][j] - self._sums[side][i]) / (j - i).unsqueeze(-1)
            total = total + mean + self._network.sizes(side * _SIZES + size)
        pairs: Tensor = self._network.dropout(gelu(total))  # [cuts, hidden]
        return pairs


def _two_layers(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.GELU(), nn.Linear(hidden, outputs))
