"""The parser's loss on a batch of excerpts, with their gold units."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from rejoinder.domain.rst import Tree
from rejoinder_inference.passages import WholeInput
from rejoinder_inference.rst.layout import Layout
from rejoinder_inference.rst.network import ParserNetwork
from rejoinder_inference.rst.search import Cut
from rejoinder_training.parser.documents import Annotated

_SEGMENTER_WEIGHT = 2.0  # every error of the segmenter spoils the spans around it


class ParserObjective:
    def __init__(self, network: ParserNetwork) -> None:
        self.network = network

    def __call__(
        self, excerpts: Sequence[Annotated], texts: Sequence[WholeInput], states: Sequence[Tensor]
    ) -> Tensor:
        layout = Layout(texts)
        tokens = self.network.read_tokens(torch.cat(list(states)), layout)
        starts: list[int] = []
        splits: list[Cut] = []
        pairs: dict[Cut, bool] = {}
        labels: dict[Cut, int] = {}
        for place, excerpt in enumerate(excerpts):
            own = [layout.token_at(place, edge) for edge in excerpt.tree.edges[:-1]]
            if len({*own, layout.firsts[place + 1]}) <= len(own):  # a unit without a token
                starts.append(layout.firsts[place])
                continue
            first = len(starts)
            starts += own
            edges = [*excerpt.paragraphs, excerpt.tree.size]
            for start, end in pairwise(edges):
                splits += [
                    _moved(j[:3], first + start) for j in excerpt.tree.within(start, end).joins
                ]
            pairs |= {_moved(cut, first): is_node for cut, is_node in _pairs(excerpt.tree, edges)}
            for join in excerpt.tree.joins:
                labels[_moved(join[:3], first)] = self.network.shape.labels.index(join[3:])

        is_start = tokens.new_zeros(len(tokens))
        is_start[starts] = 1
        start_logits = self.network.start_logits(tokens)
        open_ = layout.may_start_unit
        loss = _SEGMENTER_WEIGHT * _binary(start_logits[open_], is_start[open_])

        units = self.network.read_units(tokens, [*starts, len(tokens)])
        logits = units.split_logits([(i, k, j) for i, _, j in splits for k in range(i + 1, j)])
        for (i, k, _), row in zip(
            splits, logits.split([j - i - 1 for i, _, j in splits] or 1), strict=False
        ):
            loss = loss - row.log_softmax(0)[k - i - 1]
        loss = loss + _binary(units.join_logits(list(pairs)), tokens.new_tensor([*pairs.values()]))
        gold = tokens.new_tensor([*labels.values()], dtype=torch.long)
        loss = loss + cross_entropy(units.label_logits(list(labels)), gold, reduction="sum")
        return loss / len(starts)


def _binary(logits: Tensor, targets: Tensor) -> Tensor:
    return binary_cross_entropy_with_logits(logits, targets, reduction="sum")


def _moved(cut: Cut, by: int) -> Cut:
    return cut[0] + by, cut[1] + by, cut[2] + by


def _pairs(tree: Tree, edges: Sequence[int]) -> Iterator[tuple[Cut, bool]]:
    """Every two neighbouring nodes of whole paragraphs, and whether they form a node."""
    starts_before: dict[int, list[int]] = defaultdict(list)
    ends_after: dict[int, list[int]] = defaultdict(list)
    for start, end in pairwise(edges):
        starts_before[end].append(start)
        ends_after[start].append(end)
    # Joining in the tree's own order gives a tree of paragraphs, even where one leaks.
    nodes = set()
    for join in tree.joins:
        if join.split in starts_before:
            start, end = starts_before[join.split][-1], ends_after[join.split][-1]
            nodes.add((start, join.split, end))
            starts_before[end].append(start)
            ends_after[start].append(end)
    for split in edges[1:-1]:
        for start in starts_before[split]:
            for end in ends_after[split]:
                yield (start, split, end), (start, split, end) in nodes
