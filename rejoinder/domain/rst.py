"""Rhetorical structure: a text's elementary discourse units, and the binary tree over them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from itertools import pairwise
from typing import Literal, NamedTuple


class Group(StrEnum):
    """The six kinds of relation in Chistova and Smirnov (2022)."""

    COHERENCE = "Coherence"
    CONTRASTIVE = "Contrastive"
    CAUSAL = "Causal"
    CONDITION = "Condition"
    ATTRIBUTION = "Attribution"
    STRUCTURAL = "Structural"


# GUM's coarse relations, then RuRSTreebank's and other usual names.
_RELATIONS = {
    Group.COHERENCE: "context elaboration evaluation mode organization restatement topic "
    "background circumstance interpretation manner means preparation solutionhood summary",
    Group.CONTRASTIVE: "adversative antithesis comparison concession contrast",
    Group.CAUSAL: "causal explanation purpose cause effect enablement evidence justify "
    "motivation reason result",
    Group.CONDITION: "contingency condition otherwise unless",
    Group.ATTRIBUTION: "attribution",
    Group.STRUCTURAL: "joint same-unit conjunction disjunction list sequence",
}
GROUP_OF = {name: group for group, names in _RELATIONS.items() for name in names.split()}

# Which of the two parts is a nucleus, and which a satellite.
Nuclearity = Literal["NS", "SN", "NN"]

# The units from the first up to, and without, the second.
Span = tuple[int, int]


class Join(NamedTuple):
    """The units from `start` to `split`, related to those from `split` to `end`."""

    start: int
    split: int
    end: int
    relation: str
    nuclearity: Nuclearity

    @property
    def span(self) -> Span:
        return self.start, self.end

    @property
    def parts(self) -> tuple[Span, Span]:
        return (self.start, self.split), (self.split, self.end)


@dataclass(frozen=True, slots=True)
class Tree:
    """Flat, so that no depth needs recursion, and made of offsets, so that it holds no text."""

    edges: tuple[int, ...]  # where each unit starts in the text, then the text's length
    joins: tuple[Join, ...]  # each after its parts, so the root is last

    @classmethod
    def of(cls, edges: Iterable[int], joins: Iterable[Join]) -> "Tree":
        return cls(tuple(edges), tuple(sorted(joins, key=lambda j: (j.end - j.start, j.start))))

    @property
    def size(self) -> int:
        return len(self.edges) - 1

    @property
    def spans(self) -> list[Span]:
        """Every node: the units, then the joins."""
        return [*pairwise(range(self.size + 1)), *(join.span for join in self.joins)]

    @property
    def heights(self) -> dict[Span, int]:
        """Each join's, where a unit's is 0."""
        heights: dict[Span, int] = {}
        for join in self.joins:
            heights[join.span] = 1 + max(heights.get(part, 0) for part in join.parts)
        return heights

    def units(self, text: str) -> list[str]:
        return [text[start:end].strip() for start, end in pairwise(self.edges)]

    def within(self, start: int, end: int) -> "Tree":
        """The tree that these units keep when all the others are taken away."""
        joins = (
            join._replace(
                start=max(join.start - start, 0),
                split=join.split - start,
                end=min(join.end, end) - start,
            )
            for join in self.joins
            if start < join.split < end
        )
        return Tree.of((edge - self.edges[start] for edge in self.edges[start : end + 1]), joins)

    def top_down(self) -> Iterator["Node"]:
        """In reading order, each node before its parts."""
        joins = {join.span: join for join in self.joins}
        stack = [Node((0, self.size), joins.get((0, self.size)), None, True, 0)]
        while stack:
            yield (node := stack.pop())
            if join := node.join:
                for span, role in zip(join.parts[::-1], join.nuclearity[::-1], strict=True):
                    stack.append(Node(span, joins.get(span), join, role == "N", node.depth + 1))


class Node(NamedTuple):
    span: Span
    join: Join | None  # None for a unit
    above: Join | None  # None for the root
    is_nucleus: bool
    depth: int
