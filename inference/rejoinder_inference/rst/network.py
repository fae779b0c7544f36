"""The parser's scores: for units' starts, for splits and joins, and for relations."""

from collections.abc import Sequence
from dataclasses import dataclass

import msgspec
import numpy as np

from rejoinder.domain.rst import Nuclearity
from rejoinder_inference.layers import Array, Layers, Spans, chunks, concat, gelu
from rejoinder_inference.rst.layout import Layout
from rejoinder_inference.rst.search import Cut

SIZES = 8  # buckets for a span's units: 1, 2, 3 to 4, 5 to 8 and so on


class ParserShape(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    labels: tuple[tuple[str, Nuclearity], ...]  # the relations that the treebank has
    hidden: int = 192
    dropout: float = 0.2


@dataclass(frozen=True, slots=True)
class ParserNetwork:
    layers: Layers
    shape: ParserShape

    def read_tokens(self, states: Array, layout: Layout) -> Array:
        """[tokens, hidden], from the encoder's [tokens, width]."""
        features = self.layers.linear("features", self.layers.array(layout.features()))
        return gelu(self.layers.linear("token", self.dropout(states)) + features)

    def start_logits(self, tokens: Array) -> Array:
        """[tokens]: whether a unit starts there. It means nothing at a text's first token."""
        before = concat([tokens[-1:], tokens[:-1]])
        return self.two_layers("segmenter", concat([before, tokens], axis=-1))[:, 0]

    def read_units(self, tokens: Array, edges: Sequence[int]) -> "Units":
        """`edges` holds each unit's first token, then the number of tokens."""
        at = self.layers.array(edges, "int64")
        ends = [tokens[at[:-1]], tokens[at[1:] - 1], Spans(tokens).means(at[:-1], at[1:])]
        units = gelu(self.layers.linear("unit", concat(ends, axis=-1)))  # [units, hidden]
        return Units(self, self.layers.linear("roles", self.dropout(units)))

    def two_layers(self, name: str, x: Array) -> Array:
        return self.layers.linear(f"{name}.2", gelu(self.layers.linear(f"{name}.0", x)))

    def dropout(self, x: Array) -> Array:
        return self.layers.dropout(x, self.shape.dropout)


class Units:
    """Scores for pairs of neighbouring spans. A span is its first, last and mean unit."""

    def __init__(self, network: ParserNetwork, roles: Array) -> None:
        self._network = network
        # The first layer is applied to each unit once, so a pair costs only a few additions.
        *self._ends, left, right = chunks(roles, 6)
        self._sides = Spans(left), Spans(right)

    def split_logits(self, cuts: Sequence[Cut]) -> Array:
        """[cuts]: to be compared among the cuts of one span."""
        return self._network.two_layers("structure", self._pairs(cuts))[:, 0]

    def join_logits(self, cuts: Sequence[Cut]) -> Array:
        """[cuts]: whether two spans of whole paragraphs form a node."""
        return self._network.two_layers("structure", self._pairs(cuts))[:, 1]

    def label_logits(self, cuts: Sequence[Cut]) -> Array:
        """[cuts, labels]."""
        return self._network.two_layers("relation", self._pairs(cuts))

    def _pairs(self, cuts: Sequence[Cut]) -> Array:
        layers, edges = self._network.layers, np.array(cuts, np.int64).reshape(-1, 3)
        buckets = np.ceil(np.log2(np.diff(edges))).clip(max=SIZES - 1) + np.array([0, SIZES])
        start, split, end = layers.array(edges, "int64").T
        left_size, right_size = layers.array(buckets, "int64").T
        ends = zip(self._ends, (start, split - 1, split, end - 1), strict=True)
        total = sum(role[at] for role, at in ends)
        total = total + self._sides[0].means(start, split) + self._sides[1].means(split, end)
        sizes = layers.weights["sizes.weight"]
        return self._network.dropout(gelu(total + sizes[left_size] + sizes[right_size]))
