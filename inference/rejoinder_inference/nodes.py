"""A vector and the base classifier's scores for every node of a tree."""

from bisect import bisect_left
from collections.abc import Sequence

import numpy as np

from rejoinder.domain.rst import Tree
from rejoinder_inference.calibration import Floats
from rejoinder_inference.layers import Array, Spans
from rejoinder_inference.passages import WholeInput
from rejoinder_inference.rst_lstm import BaseClassifier


def pool_nodes(text: WholeInput, tokens: Array, tree: Tree) -> Array:
    """The single-pass form, [nodes, width]: each node is the mean of its tokens' states."""
    edges = [bisect_left(text.token_starts, edge) for edge in tree.edges]
    starts, ends = np.array([(edges[i], edges[j]) for i, j in tree.spans]).T
    # Another model's tree may have a unit in which this tokeniser finds nothing.
    starts = np.minimum(starts, len(tokens) - 1)
    return Spans(tokens).means(starts, np.maximum(ends, starts + 1))


def score_nodes(
    base: BaseClassifier, nodes: Sequence[Array], claims: Sequence[Array]
) -> list[Floats]:
    """[nodes, 2, 4] for each text's nodes against its claim."""
    if not nodes:
        return []
    sizes = [len(each) for each in nodes]
    scores = base(np.concatenate(nodes), np.repeat(claims, sizes, axis=0))
    return np.split(scores, np.cumsum(sizes[:-1], dtype=int))
