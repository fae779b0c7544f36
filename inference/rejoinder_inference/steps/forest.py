"""Trees laid end to end, so that the Tree-LSTM takes a level of all of them at a time."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

from rejoinder.domain.rst import GROUP_OF, Group, Nuclearity, Tree
from rejoinder_inference.architecture import ROLES
from rejoinder_inference.arrays import Floats32

_ROOT = ROLES.index("Root")


class Forest:
    """Its nodes are in the order of each tree's `spans`."""

    def __init__(self, trees: Sequence[Tree], relations: bool = True) -> None:
        self.roles: list[int] = []
        self.roots: list[int] = []
        heights: list[int] = []
        # A node with its left and right part. A unit's parts are row -1, whose state stays 0.
        levels: dict[int, list[tuple[int, int, int]]] = defaultdict(list)
        for tree in trees:
            nodes = {span: node for node, span in enumerate(tree.spans, len(self.roles))}
            levels[0] += [(len(self.roles) + unit, -1, -1) for unit in range(tree.size)]
            self.roles += [_ROOT] * len(nodes)
            heights += [0] * len(nodes)
            self.roots.append(len(self.roles) - 1)
            for start, split, end, relation, nuclearity in tree.joins:
                node, left, right = nodes[start, end], nodes[start, split], nodes[split, end]
                heights[node] = 1 + max(heights[left], heights[right])
                levels[heights[node]].append((node, left, right))
                roles = _roles(relation if relations else "joint", nuclearity)
                self.roles[left], self.roles[right] = roles
        self._levels = [np.array(levels[height]).T for height in sorted(levels)]
        self._lone_roots = [r for r, tree in zip(self.roots, trees, strict=True) if tree.size == 1]

    def inputs(self, scores: Floats32) -> Floats32:
        """Sets each node's one-hot role beside the base classifier's scores for it."""
        return np.hstack([scores, np.eye(len(ROLES), dtype=np.float32)[self.roles]])

    def fold(
        self, cell: Callable[..., Sequence[Any]], inputs: Any, states: Any, logits: Any
    ) -> Any:
        """Gives each root's logits, on NumPy's arrays in serving and on torch's in training.

        `states` and `logits` start as zeros, and `states` has one row more than there are nodes.
        """
        for nodes, left, right in self._levels:
            states[nodes], logits[nodes] = cell(inputs[nodes], states[left], states[right])
        # A text of one unit keeps the base classifier's scores.
        logits[self._lone_roots] = inputs[self._lone_roots, : logits.shape[1]]
        return logits[self.roots]


@cache
def _roles(relation: str, nuclearity: Nuclearity) -> list[int]:
    group = GROUP_OF[relation]
    return [ROLES.index(group if group == Group.STRUCTURAL else f"{group} {x}") for x in nuclearity]
