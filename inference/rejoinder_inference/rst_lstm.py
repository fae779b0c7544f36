"""RST-LSTM (Chistova and Smirnov, 2022): a text and its tree to a stance and a premise."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import msgspec
import numpy as np
from scipy.special import softmax

from rejoinder.domain.rst import GROUP_OF, Group, Node, Tree
from rejoinder.domain.stance import IRRELEVANT, ON_TOPIC, STANCES, Position, invites_dissent
from rejoinder.domain.tagging import Turn, ancestors
from rejoinder_inference.calibration import Floats
from rejoinder_inference.layers import Array, Layers, chunks, concat, gelu, sigmoid, tanh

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


@dataclass(frozen=True, slots=True)
class BaseClassifier:
    """A text's mean state, set against the claim's, to both heads' logits."""

    layers: Layers
    shape: BaseShape

    def __call__(self, texts: Array, claims: Array) -> Array:
        """texts, claims: [n, width]. Gives [n, 2, 4]."""
        layers = self.layers
        u, c = layers.norm("norm", texts), layers.norm("norm", claims)
        compared = layers.dropout(concat([u, c, u * c, abs(u - c)], axis=-1), self.shape.dropout)
        logits = layers.linear("heads", gelu(layers.linear("hidden", compared)))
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
            for join, height in zip(tree.joins, tree.heights.values(), strict=True):
                left, right = join.parts
                by_height[height].append((nodes[join.span], nodes[left], nodes[right]))
        self.levels = [by_height[height] for height in sorted(by_height)]


def _role(node: Node, relations: bool) -> str:
    if node.above is None:
        return "Root"
    group = GROUP_OF[node.above.relation]
    if group == Group.STRUCTURAL or not relations:
        return Group.STRUCTURAL
    return f"{group} {'N' if node.is_nucleus else 'S'}"


def tree_lstm(layers: Layers, scores: Floats, forest: Forest) -> Array:
    """The binary Tree-LSTM of Tai et al. (2015), a level of all the trees at a time.

    scores: the base classifier's, [nodes, 2, 4]. Gives [trees, 2, 4].
    """
    flat, roles = scores.reshape(-1, SCORES), np.eye(len(ROLES))[forest.roles]
    gates = layers.linear("node", layers.array(np.hstack([flat, roles])))  # [nodes, 5 * hidden]
    h, c = _cell(gates, 0.0, 0.0)  # right for the units; the levels overwrite the rest
    for level in forest.levels:
        node, left, right = layers.array(level, "int64").T
        from_parts = layers.linear("parts", concat([h[left], h[right]], axis=-1))
        h[node], c[node] = _cell(gates[node] + from_parts, c[left], c[right])
    logits = layers.linear("heads", h[forest.roots])
    logits[forest.has_one_unit] = layers.array(flat[forest.roots][forest.has_one_unit])
    return logits.reshape(-1, 2, len(STANCES))


def _cell(gates: Array, c_left: Array, c_right: Array) -> tuple[Array, Array]:
    i, f_left, f_right, o, u = chunks(gates, 5)
    c = sigmoid(i) * tanh(u) + sigmoid(f_left) * c_left + sigmoid(f_right) * c_right
    return sigmoid(o) * tanh(c), c


@dataclass(frozen=True, slots=True)
class Reading:
    """All that the frozen base classifier and the parser say about one text and one claim."""

    tree: Tree
    scores: Floats  # [nodes, 2, 4]
    turn: Turn
    above: Sequence[tuple[Turn, Floats]]  # `comments_above`, with their scores of [2, 4]


def comments_above(turns: Sequence[Turn], place: int) -> list[int]:
    """The places of the parent and the grandparent, as far as they are known comments."""
    return [i for i in ancestors(turns, place, ANCESTORS)[::-1] if not turns[i].is_submission]


@dataclass(frozen=True, slots=True)
class RstLstm:
    layers: Layers
    shape: RstLstmShape

    def __call__(self, readings: Sequence[Reading]) -> Array:
        """[readings, 2, 4]."""
        logits = self.of_text(readings)
        if not self.shape.thread:
            return logits
        return self.layers.linear("thread", self.in_thread(readings, logits)).reshape(logits.shape)

    def of_text(self, readings: Sequence[Reading]) -> Array:
        """The paper's model."""
        if not self.shape.tree:
            return np.stack([reading.scores[-1] for reading in readings])
        forest = Forest([reading.tree for reading in readings], self.shape.relations)
        scores = np.concatenate([reading.scores for reading in readings])
        return tree_lstm(self.layers.under("tree"), scores, forest)

    def in_thread(self, readings: Sequence[Reading], logits: Floats) -> Floats:
        """Ours: those logits and the base's, the text's size, who speaks, and who stands above."""
        rows = []
        for reading, own in zip(readings, softmax(logits, axis=-1), strict=True):
            row = [*own.ravel().tolist(), math.log(reading.tree.size)]
            row.append(self.shape.opener and reading.turn.is_opener)
            must_dissent = self.shape.ancestors > 0 and invites_dissent(reading.turn.title or "")
            above = reading.above[: self.shape.ancestors]
            for turn, scores in [(reading.turn, reading.scores[-1]), *above]:
                row.append(must_dissent and turn.is_top_level)
                row += (scores - scores.mean(-1, keepdims=True)).ravel().tolist()
            rows.append(row + [0.0] * (_IN_THREAD - len(row)))
        return np.array(rows)


def positions(logits: Floats) -> list[Position]:
    """From [n, 2, 4]. A premise is irrelevant exactly when the stance is."""
    on_topic = len(ON_TOPIC)
    stances, premises = logits[:, 0].argmax(-1), logits[:, 1, :on_topic].argmax(-1)
    return [
        Position(STANCES[stance], STANCES[premise]) if stance < on_topic else IRRELEVANT
        for stance, premise in zip(stances.tolist(), premises.tolist(), strict=True)
    ]
