"""The RST parser's scores: for the starts of units, for splits and joins, and for relations."""

import torch
from torch import Tensor, nn

from rejoinder_inference.architecture import TOKEN_FEATURES, ParserShape
from rejoinder_inference.models.network import Call, Head

_SIZES = 8  # buckets for a span's units: 1, 2, 3 to 4, 5 to 8 and so on


class RstParser(Head):
    """A cut is two neighbouring spans of units, and a span is its first, last and mean unit."""

    name = "rst_parser"
    shape_type = ParserShape
    shape: ParserShape

    def __init__(self, width: int, shape: ParserShape) -> None:
        super().__init__(width, shape)
        self.hidden = hidden = shape.hidden
        self.gelu = nn.GELU("tanh")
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

    def segment(self, states: Tensor, features: Tensor) -> tuple[Tensor, Tensor]:
        """Gives each token's state, and the logit that a unit starts there."""
        tokens = self.gelu(self.token(self.dropout(states)) + self.features(features))
        before = torch.cat([tokens[:1], tokens[:-1]])  # meaningless at a text's first token
        return tokens, self.segmenter(torch.cat([before, tokens], dim=-1))

    def read_units(self, tokens: Tensor, spans: Tensor) -> tuple[Tensor, Tensor]:
        """Applies the first layer to each unit once, so that a cut costs only a few additions.

        spans: [units, 2], the first and last token of each. Both results are [units, 4, hidden].
        """
        first, last = spans[:, 0], spans[:, 1]
        before, through = _running_sums(tokens)
        mean = ((through[last] - before[first]) / (last - first + 1)[:, None]).float()
        units = self.gelu(self.unit(torch.cat([tokens[first], tokens[last], mean], dim=-1)))
        roles = self.roles(self.dropout(units)).view(units.shape[0], 6, -1)
        sums = [*_running_sums(roles[:, 4]), *_running_sums(roles[:, 5])]
        return roles[:, :4], torch.stack(sums, dim=1)

    def forward(self, ends: Tensor, sums: Tensor, cuts: Tensor, sizes: Tensor) -> Tensor:
        """Gives [cuts, 2]: a split's score among its span's, and the logit of a join."""
        logits: Tensor = self.structure(self._read_cuts(ends, sums, cuts, sizes))
        return logits

    def label(self, ends: Tensor, sums: Tensor, cuts: Tensor, sizes: Tensor) -> Tensor:
        """Gives [cuts, labels]: the logits of each relation with its nuclearity."""
        logits: Tensor = self.relation(self._read_cuts(ends, sums, cuts, sizes))
        return logits

    def _read_cuts(self, ends: Tensor, sums: Tensor, cuts: Tensor, sizes: Tensor) -> Tensor:
        """cuts: [cuts, 4], each side's first and last unit. sizes: [cuts, 2], their units."""
        total = sum(ends[:, k].index_select(0, cuts[:, k]) for k in range(4))
        at = [sums[:, k].index_select(0, cuts[:, k]) for k in range(4)]
        means = (at[1] - at[0]).float() / sizes[:, :1] + (at[3] - at[2]).float() / sizes[:, 1:]
        bounds = sizes.new_tensor([2**n for n in range(_SIZES - 1)])
        buckets = (sizes[..., None] > bounds).long().sum(-1)
        total = total + means + self.sizes(buckets[:, 0]) + self.sizes(buckets[:, 1] + _SIZES)
        read: Tensor = self.dropout(self.gelu(total))
        return read

    def calls(self) -> dict[str, Call]:
        states = torch.randn(9, self.width), torch.rand(9, TOKEN_FEATURES)
        tokens = torch.randn(9, self.hidden), torch.randint(9, (5, 2)).sort().values
        units = torch.randn(5, 4, self.hidden), torch.randn(5, 4, self.hidden).double()
        cuts = *units, torch.randint(5, (7, 4)), torch.randint(1, 200, (7, 2)).float()
        return {
            "segment": Call(states, ("token_states", "start_logits")),
            "read_units": Call(tokens, ("unit_ends", "unit_sums")),
            "forward": Call(cuts, ("logits",)),
            "label": Call(cuts, ("logits",)),
        }


def _two_layers(inputs: int, between: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, between), nn.GELU("tanh"), nn.Linear(between, outputs))


def _running_sums(rows: Tensor) -> tuple[Tensor, Tensor]:
    """Without and with each row. In single precision, a mean would depend on the rows before it."""
    through = rows.double().cumsum(0)
    return through - rows.double(), through
