"""Segmentation F1 and standard Parseval (Morey et al., 2017), end to end.

A node is named by where its text starts and ends, so a wrong unit costs the spans that it bounds.
Units themselves are not counted as spans, and the root is.
"""

from bisect import bisect_right
from collections.abc import Callable, Hashable, Iterator, Sequence, Set
from itertools import pairwise

import msgspec
import numpy as np

from rejoinder.domain.rst import GROUP_OF, Join, Tree
from rejoinder_training.datasets.treebanks.documents import Annotated, Document
from rejoinder_training.evaluation.metrics import Estimate, estimate, ratio, resample_weights

# What must agree, besides the span.
MEASURES: dict[str, Callable[[Join], Hashable]] = {
    "span": lambda join: None,
    "nuclearity": lambda join: join.nuclearity,
    "relation": lambda join: join.relation,
    "full": lambda join: (join.nuclearity, join.relation),
    "full_six_groups": lambda join: (join.nuclearity, GROUP_OF[join.relation]),
}

Items = Set[Hashable]


class ParsevalReport(msgspec.Struct):
    """Micro F1, from 0 to 1."""

    segments: Estimate | None
    segments_inside_paragraphs: Estimate | None  # without the starts that the text gives away
    levels: dict[str, dict[str, Estimate | None]]


def parseval(documents: Sequence[Document], parsed: Sequence[Tree]) -> ParsevalReport:
    weights = resample_weights(np.array([document.source for document in documents]))

    def f1(items: Callable[[Tree, Annotated], Items]) -> Estimate | None:
        sets = [
            (items(document.text.tree, document.text), items(tree, document.text))
            for document, tree in zip(documents, parsed, strict=True)
        ]
        hits = weights @ [len(gold & given) for gold, given in sets]
        return estimate(ratio(2 * hits, weights @ [len(gold) + len(given) for gold, given in sets]))

    def level(starts: Callable[[Annotated], Sequence[int]]) -> dict[str, Estimate | None]:
        def measure(label: Callable[[Join], Hashable]) -> Estimate | None:
            return f1(lambda tree, gold: _nodes(tree, _offsets(gold, starts(gold)), label))

        return {name: measure(label) for name, label in MEASURES.items()}

    levels = {"paragraph": level(lambda gold: gold.paragraphs), "document": level(lambda _: [0])}
    if all(document.text.sentences for document in documents):
        levels = {"sentence": level(lambda gold: gold.sentences)} | levels
    return ParsevalReport(
        f1(lambda tree, _: {*tree.edges[:-1]}),
        f1(lambda tree, gold: {*tree.edges[:-1]} - {*_offsets(gold, gold.paragraphs)}),
        levels,
    )


def _offsets(gold: Annotated, units: Sequence[int]) -> list[int]:
    return [gold.tree.edges[unit] for unit in units]


def _nodes(tree: Tree, starts: Sequence[int], label: Callable[[Join], Hashable]) -> Items:
    """The nodes that lie inside one of the stretches with these starts."""
    return {
        (tree.edges[join.start], tree.edges[join.end], label(join))
        for join in tree.joins
        if bisect_right(starts, tree.edges[join.start])
        == bisect_right(starts, tree.edges[join.end] - 1)
    }


def right_branching(tree: Tree, gold: Annotated) -> Tree:
    """The baseline, on the same units: each paragraph elaborates its first unit, and so on up."""

    def joins(edges: Sequence[int]) -> Iterator[Join]:
        for start, split in pairwise(edges[:-1]):
            yield Join(start, split, edges[-1], "elaboration", "NS")

    paragraphs = {*_offsets(gold, gold.paragraphs), tree.edges[-1]}
    edges = [unit for unit, offset in enumerate(tree.edges) if offset in paragraphs]
    inside = (join for start, end in pairwise(edges) for join in joins(range(start, end + 1)))
    return Tree.of(tree.edges, [*inside, *joins(edges)])
