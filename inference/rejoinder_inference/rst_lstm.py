"""RST-LSTM (Chistova and Smirnov, 2022): a text and its tree to a stance and a premise."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import msgspec
import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, one_hot

from rejoinder.rst import GROUP_OF, Group, Node, Span, Tree
from rejoinder.stances import IRRELEVANT, ON_TOPIC, STANCES, Position, invites_dissent
from rejoinder.tagging import Turn, ancestors

SCORES = 2 * len(STANCES)  # the stance head's, then the premise head's
ANCESTORS = 2  # a reply mostly opposes its parent, and sides with its grandparent
_IN_THREAD = SCORES + 2 + (1 + ANCESTORS) * (1 + SCORES)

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

    relations: bool = True  # without them, every relation is structural
    thread: bool = True  # a last, linear layer, which also takes the two inputs below
    opener: bool = True  # whether the writer is the original poster
    ancestors: int = ANCESTORS  # how many of them lend their base classifier's scores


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
    turn: Turn
    above: Sequence[tuple[Turn, Tensor]]  # `comments_above`, with their scores of [1, 2, 4]


def comments_above(turns: Sequence[Turn], place: int) -> list[int]:
    """The places of the parent and the grandparent, as far as they are known comments."""
    return [i for i in ancestors(turns, place, ANCESTORS)[::-1] if not turns[i].is_submission]


class RstLstm(nn.Module):
    def __init__(self, shape: RstLstmShape) -> None:
        super().__init__()
        self.shape = shape
        self.tree = TreeLstm(shape.hidden) if shape.tree else None
        self.thread = nn.Linear(_IN_THREAD, SCORES) if shape.thread else None

    def forward(self, readings: Sequence[Reading]) -> Tensor:
        """[readings, 2, 4]."""
        logits = self.of_text(readings)
        if self.thread:
            logits = self.thread(self.in_thread(readings, logits)).reshape(logits.shape)
        return logits

    def of_text(self, readings: Sequence[Reading]) -> Tensor:
        """The paper's model."""
        if self.tree is None:
            return torch.stack([reading.scores[-1] for reading in readings])
        forest = Forest([reading.tree for reading in readings], self.shape.relations)
        logits: Tensor = self.tree(torch.cat([reading.scores for reading in readings]), forest)
        return logits

    def in_thread(self, readings: Sequence[Reading], logits: Tensor) -> Tensor:
        """Ours: those logits and the base's, the text's size, who speaks, and who stands above."""
        rows = []
        for reading, own in zip(readings, logits, strict=True):
            row = [*own.softmax(-1).flatten().tolist(), math.log(reading.tree.size)]
            row.append(self.shape.opener and reading.turn.is_opener)
            must_dissent = self.shape.ancestors > 0 and invites_dissent(reading.turn.title or "")
            above = reading.above[: self.shape.ancestors]
            for turn, scores in [(reading.turn, reading.scores[-1]), *above]:
                row.append(must_dissent and turn.is_top_level)
                row += (scores - scores.mean(-1, keepdim=True)).flatten().tolist()
            rows.append(row + [0.0] * (_IN_THREAD - len(row)))
        return logits.new_tensor(rows)


def positions(logits: Tensor) -> list[Position]:
    """From [n, 2, 4]. A premise is irrelevant exactly when the stance is."""
    on_topic = len(ON_TOPIC)
    stances, premises = logits[:, 0].argmax(-1), logits[:, 1, :on_topic].argmax(-1)
    return [
        Position(STANCES[stance], STANCES[premise]) if stance < on_topic else IRRELEVANT
        for stance, premise in zip(stances.tolist(), premises.tolist(), strict=True)
    ]
