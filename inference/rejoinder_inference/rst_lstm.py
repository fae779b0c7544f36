"""RST-LSTM (Chistova and Smirnov, 2022): a text and its tree to a stance and a premise."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import msgspec
import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, one_hot

from rejoinder.rst import GROUP_OF, Group, Node, Span, Tree
from rejoinder.stances import IRRELEVANT, ON_TOPIC, STANCES, Position
from rejoinder.tagging import Turn

SCORES = 2 * len(STANCES)  # the stance head's, then the premise head's

# A structural relation has no satellite.
ROLES = (
    *(f"{group} {role}" for group in Group if group != Group.STRUCTURAL for role in "NS"),
    Group.STRUCTURAL,
    "Root",
)


class BaseShape(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    hidden: int = 128
    dropout: float = 0.2


class RstLstmShape(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Switching an input off gives an ablation."""

    hidden: int = 64
    single_pass: bool = True  # nodes pooled from one encoding, or each encoded as the paper does
    tree: bool = True  # without it, the base classifier's scores for the whole text
    refit: bool = False  # without a tree, a linear layer on those scores: a control
    relations: bool = True  # without them, every relation is structural
    opener: bool = True  # whether the writer is the original poster
    parent: bool = True  # the base classifier's scores for the parent


class BaseClassifier(nn.Module):
    """A text's mean state, set against the claim's, to both heads' logits."""

    def __init__(self, width: int, shape: BaseShape) -> None:
        super().__init__()
        self.shape = shape
        self.norm = nn.LayerNorm(width)
        self.dropout = nn.Dropout(shape.dropout)
        self.hidden = nn.Linear(4 * width, shape.hidden)
        self.heads = nn.Linear(shape.hidden, SCORES)

    def forward(self, texts: Tensor, claims: Tensor) -> Tensor:
        """texts, claims: [n, width]. Gives [n, 2, 4]."""
        u, c = self.norm(texts), self.norm(claims)
        compared = torch.cat([u, c, u * c, (u - c).abs()], dim=-1)
        logits: Tensor = self.heads(gelu(self.hidden(self.dropout(compared))))
        return logits.reshape(-1, 2, len(STANCES))


class Forest:
    """Trees laid end to end, with their nodes in the order of `Tree.spans`."""

    def __init__(self, trees: Sequence[Tree], relations: bool = True) -> None:
        self.roles: list[int] = []
        self.roots: list[int] = []
        self.has_one_unit = [tree.size == 1 for tree in trees]
        by_height: dict[int, list[tuple[int, int, int]]] = defaultdict(list)
        for tree in trees:
            nodes = {span: node for node, span in enumerate(tree.spans, len(self.roles))}
            roles = {node.span: _role(node, relations) for node in tree.top_down()}
            self.roles += [ROLES.index(roles[span]) for span in nodes]
            self.roots.append(len(self.roles) - 1)
            heights: dict[Span, int] = {}
            for join in tree.joins:
                heights[join.span] = 1 + max(heights.get(part, 0) for part in join.parts)
                left, right = (nodes[part] for part in join.parts)
                by_height[heights[join.span]].append((nodes[join.span], left, right))
        self.levels = [by_height[height] for height in sorted(by_height)]


def _role(node: Node, relations: bool) -> str:
    if node.above is None:
        return "Root"
    group = GROUP_OF[node.above.relation]
    if group == Group.STRUCTURAL or not relations:
        return Group.STRUCTURAL
    return f"{group} {'N' if node.is_nucleus else 'S'}"


class TreeLstm(nn.Module):
    """The binary Tree-LSTM of Tai et al. (2015), a level of all the trees at a time."""

    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.node = nn.Linear(SCORES + len(ROLES), 5 * hidden)
        self.parts = nn.Linear(2 * hidden, 5 * hidden, bias=False)
        self.heads = nn.Linear(hidden, SCORES)

    def forward(self, scores: Tensor, forest: Forest) -> Tensor:
        """scores: the base classifier's, [nodes, 2, 4]. Gives [trees, 2, 4]."""
        roles = one_hot(scores.new_tensor(forest.roles, dtype=torch.long), len(ROLES))
        gates = self.node(torch.cat([scores.flatten(1), roles], dim=-1))  # [nodes, 5 * hidden]
        h, c = _cell(gates, 0.0, 0.0)  # right for the units; the levels overwrite the rest
        h, c = h.clone(), c.clone()
        for level in forest.levels:
            node, left, right = map(list, zip(*level, strict=True))
            from_parts = self.parts(torch.cat([h[left], h[right]], dim=-1))
            h[node], c[node] = _cell(gates[node] + from_parts, c[left], c[right])
        by_tree = self.heads(h[forest.roots]).unflatten(-1, (2, -1))
        is_one_unit = scores.new_tensor(forest.has_one_unit, dtype=torch.bool).reshape(-1, 1, 1)
        return torch.where(is_one_unit, scores[forest.roots], by_tree)


def _cell(gates: Tensor, c_left: Tensor | float, c_right: Tensor | float) -> tuple[Tensor, Tensor]:
    i, f_left, f_right, o, u = gates.chunk(5, dim=-1)
    c = i.sigmoid() * u.tanh() + f_left.sigmoid() * c_left + f_right.sigmoid() * c_right
    return o.sigmoid() * c.tanh(), c


@dataclass(frozen=True, slots=True)
class Reading:
    """All that the frozen base classifier and the parser say about one text and one claim."""

    tree: Tree
    scores: Tensor  # [nodes, 2, 4]
    is_opener: bool = False
    answers_submission: bool = False
    parent_scores: Tensor | None = None  # [1, 2, 4], where it answers a comment

    @classmethod
    def of(
        cls,
        turns: Sequence[Turn],
        place: int,
        tree: Tree,
        scores: Tensor,
        parent: Tensor | None = None,
    ) -> "Reading":
        turn = turns[place]
        answers_submission = turn.parent is not None and turns[turn.parent].is_submission
        return cls(tree, scores, turn.is_opener, answers_submission, parent)


class RstLstm(nn.Module):
    def __init__(self, shape: RstLstmShape) -> None:
        super().__init__()
        self.shape = shape
        self.tree = TreeLstm(shape.hidden) if shape.tree else None
        self.thread = nn.Linear(2 + SCORES, SCORES, bias=False)
        nn.init.zeros_(self.thread.weight)
        self.refit = nn.Linear(SCORES, SCORES) if shape.refit else nn.Identity()

    def forward(self, readings: Sequence[Reading]) -> Tensor:
        """[readings, 2, 4]."""
        if self.tree:
            forest = Forest([reading.tree for reading in readings], self.shape.relations)
            logits = self.tree(torch.cat([reading.scores for reading in readings]), forest)
        else:
            roots = torch.stack([reading.scores[-1] for reading in readings])
            logits = self.refit(roots.flatten(1)).reshape(roots.shape)
        place = logits.new_tensor([self._place_in_thread(reading) for reading in readings])
        joined: Tensor = logits + self.thread(place).unflatten(-1, (2, -1))
        return joined

    def _place_in_thread(self, reading: Reading) -> list[float]:
        parent = [0.0] * SCORES
        if self.shape.parent and reading.parent_scores is not None:
            parent = reading.parent_scores.softmax(-1).flatten().tolist()
        is_opener = self.shape.opener and reading.is_opener
        return [is_opener, self.shape.parent and reading.answers_submission, *parent]


def positions(logits: Tensor) -> list[Position]:
    """From [n, 2, 4]. A premise is irrelevant exactly when the stance is."""
    on_topic = len(ON_TOPIC)
    stances, premises = logits[:, 0].argmax(-1), logits[:, 1, :on_topic].argmax(-1)
    return [
        Position(STANCES[stance], STANCES[premise]) if stance < on_topic else IRRELEVANT
        for stance, premise in zip(stances.tolist(), premises.tolist(), strict=True)
    ]
