"""Trains the segmenter and the parser, on excerpts with their gold units."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from rejoinder.domain.rst import Nuclearity, Tree
from rejoinder_inference.architecture import ParserShape
from rejoinder_inference.models import RstParser
from rejoinder_inference.steps.parsing.layout import Layout, sides_of_cuts, spans_of_units
from rejoinder_inference.steps.parsing.search import Cut
from rejoinder_training.datasets.batches import Batch
from rejoinder_training.datasets.training_data import TrainingData
from rejoinder_training.datasets.treebanks.documents import Annotated
from rejoinder_training.recipes import Recipe
from rejoinder_training.tasks.task import EncodedBatch, Task

_SEGMENTER_WEIGHT = 2.0  # every error of the segmenter spoils the spans around it


class ParserTask(Task):
    network = RstParser
    weight = 0.15
    head: RstParser

    @classmethod
    def can_learn(cls, data: TrainingData, recipe: Recipe) -> bool:
        return bool(data.documents)

    @classmethod
    def shape(cls, data: TrainingData, recipe: Recipe) -> ParserShape:
        joins = (join for document in data.documents for join in document.text.tree.joins)
        return ParserShape(labels=tuple(sorted({(j.relation, j.nuclearity) for j in joins})))

    def forward(self, batch: Batch, encoded: EncodedBatch) -> Tensor | None:
        if not batch.excerpts:
            return None
        layout, gold, device = Layout(encoded.excerpts), _Gold(), encoded.tokens.device
        for place, excerpt in enumerate(batch.excerpts):
            gold.add(excerpt, place, layout)

        tokens, start_logits = self.head.segment(encoded.tokens, encoded.tensor(layout.features()))
        is_start = encoded.tensor(np.isin(np.arange(len(tokens)), gold.starts))
        is_open = torch.tensor(np.flatnonzero(layout.may_start_unit), device=device)
        loss = _SEGMENTER_WEIGHT * _binary(start_logits[is_open, 0], is_start[is_open])

        spans = spans_of_units(np.array(gold.starts), len(tokens))
        units = self.head.read_units(tokens, torch.tensor(spans, device=device))

        def read(cuts: Collection[Cut]) -> list[Tensor]:
            sides = sides_of_cuts(np.array([*cuts], np.int64).reshape(-1, 3))
            return [*units, *(torch.tensor(each, device=device) for each in sides)]

        candidates = [(i, k, j) for i, _, j in gold.splits for k in range(i + 1, j)]
        rows = self.head(*read(candidates))[:, 0].split([j - i - 1 for i, _, j in gold.splits] or 1)
        for (i, k, _), row in zip(gold.splits, rows, strict=False):
            loss = loss - row.log_softmax(0)[k - i - 1]
        joins = self.head(*read(gold.pairs))[:, 1]
        loss = loss + _binary(joins, encoded.tensor([*gold.pairs.values()]))
        labels = encoded.tensor([self.head.shape.labels.index(x) for x in gold.labels.values()])
        relations = self.head.label(*read(gold.labels))
        return (loss + cross_entropy(relations, labels.long(), reduction="sum")) / len(gold.starts)


@dataclass(slots=True)
class _Gold:
    """A batch's trees, with their tokens and units numbered through."""

    starts: list[int] = field(default_factory=list)
    splits: list[Cut] = field(default_factory=list)
    pairs: dict[Cut, bool] = field(default_factory=dict)
    labels: dict[Cut, tuple[str, Nuclearity]] = field(default_factory=dict)

    def add(self, excerpt: Annotated, place: int, layout: Layout) -> None:
        tree, first = excerpt.tree, len(self.starts)
        own = layout.tokens_at([(place, edge) for edge in tree.edges[:-1]]).tolist()
        if len({*own, layout.firsts[place + 1]}) <= len(own):  # a unit without a token
            self.starts.append(layout.firsts[place])
            return
        self.starts += own
        edges = [*excerpt.paragraphs, tree.size]
        for start, end in pairwise(edges):
            self.splits += [_moved(j[:3], first + start) for j in tree.within(start, end).joins]
        self.pairs |= {_moved(cut, first): is_node for cut, is_node in _pairs(tree, edges)}
        self.labels |= {_moved(join[:3], first): join[3:] for join in tree.joins}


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
