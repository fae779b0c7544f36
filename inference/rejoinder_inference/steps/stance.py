"""A comment's position on its thread's title, from its tree and the comments above it."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, groupby
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from rejoinder.domain.rst import Tree
from rejoinder.domain.stance import (
    IRRELEVANT,
    ON_TOPIC,
    STANCES,
    Position,
    Stance,
    claim_of,
    invites_dissent,
)
from rejoinder.domain.tagging import Turn, ancestors
from rejoinder_inference.architecture import (
    MOVE_FEATURES,
    STANCE_ANCESTORS,
    STANCE_SCORES,
    RstLstmShape,
)
from rejoinder_inference.arrays import Floats, Floats32
from rejoinder_inference.folder.model import Model
from rejoinder_inference.runtimes import Runtime
from rejoinder_inference.steps.encoding import Encoded, TextEncoder
from rejoinder_inference.steps.forest import Forest

_NODES_A_CALL = 8192


class Claim(NamedTuple):
    mean: Floats32
    logit: float  # below 0, the title makes no claim
    invites_dissent: bool


@dataclass(frozen=True, slots=True)
class Reading:
    """All that the frozen networks say about one text and one claim."""

    tree: Tree
    scores: Floats32  # the base classifier's, [nodes, STANCE_SCORES]
    claim: Claim
    turn: Turn
    above: Sequence[tuple[Turn, Floats32]]  # `comments_above`, with the scores for their texts
    tags: Sequence[float]  # its probabilities; empty from a model without a tagger


class StancePredictor:
    def __init__(self, model: Model, runtime: Runtime) -> None:
        self.shape = model.shape("rst_lstm", RstLstmShape)
        self._runtime = runtime

    def read_titles(self, encoder: TextEncoder, titles: Iterable[str]) -> dict[str, Claim]:
        if not (passages := {title: (claim_of(title),) for title in dict.fromkeys(titles)}):
            return {}
        vectors = encoder.vectors(passages.values(), {})
        means = np.stack([vectors[passage].mean for passage in passages.values()])
        logits = self._runtime.run("rst_lstm.score_claims", means)[0][:, 0].tolist()
        claims = map(Claim, means, logits, map(invites_dissent, passages))
        return dict(zip(passages, claims, strict=True))

    def score_nodes(self, nodes: Sequence[Floats32], claims: Sequence[Claim]) -> list[Floats32]:
        """Scores each text's nodes against its claim."""
        found: list[Floats32] = []
        for part in _parts(map(len, nodes)):
            sizes = [len(each) for each in nodes[part]]
            texts = np.concatenate(nodes[part])
            against = np.repeat([claim.mean for claim in claims[part]], sizes, axis=0)
            (scores,) = self._runtime.run("rst_lstm.score_nodes", texts, against)
            found += np.split(scores, np.cumsum(sizes[:-1], dtype=int))
        return found

    def __call__(self, readings: Sequence[Reading]) -> list[Position]:
        logits = self.of_text(readings)
        if self.shape.thread:
            features = thread_features(readings, logits, self.shape)
            (logits,) = self._runtime.run("rst_lstm.in_thread", *features)
        found = zip(readings, positions(logits), strict=True)
        return [position if r.claim.logit >= 0 else IRRELEVANT for r, position in found]

    def of_text(self, readings: Sequence[Reading]) -> Floats32:
        """Runs the paper's model."""
        if not self.shape.tree:
            return np.stack([reading.scores[-1] for reading in readings])
        parts = _parts(len(reading.scores) for reading in readings)
        return np.concatenate([self._fold(readings[part]) for part in parts])

    def _fold(self, readings: Sequence[Reading]) -> Floats32:
        forest = Forest([reading.tree for reading in readings], self.shape.relations)
        inputs = forest.inputs(np.concatenate([reading.scores for reading in readings]))
        states = np.zeros((len(inputs) + 1, 2, self.shape.hidden), np.float32)
        logits = np.zeros((len(inputs), STANCE_SCORES), np.float32)
        cell = partial(self._runtime.run, "rst_lstm.forward")
        roots: Floats32 = forest.fold(cell, inputs, states, logits)
        return roots


def _parts(sizes: Iterable[int]) -> Iterator[slice]:
    """Cuts a list of texts into runs, each with a bounded number of nodes."""
    end = 0
    for _, run in groupby(total // _NODES_A_CALL for total in accumulate(sizes)):
        start, end = end, end + len(list(run))
        yield slice(start, end)


def pool_nodes(encoded: Encoded, tree: Tree) -> Floats32:
    """Gives the single-pass form, [nodes, width]: each node is the mean of its tokens' states."""
    tokens, token_starts = encoded.tokens, encoded.text.token_starts
    # Another model's tree may have a unit in which this tokeniser finds nothing.
    starts = [min(bisect_left(token_starts, edge), len(tokens) - 1) for edge in tree.edges[:-1]]
    units = [
        (tokens[start : max(end, start + 1)].sum(0), max(end - start, 1))
        for start, end in zip(starts, [*starts[1:], len(tokens)], strict=True)
    ]
    nodes = dict(zip(tree.spans, units, strict=False))
    for start, split, end, *_ in tree.joins:
        (left, in_left), (right, in_right) = nodes[start, split], nodes[split, end]
        nodes[start, end] = left + right, in_left + in_right
    sums, counts = zip(*nodes.values(), strict=True)
    means: Floats32 = np.array(sums) / np.array(counts, np.float32)[:, None]
    return means


def comments_above(turns: Sequence[Turn], place: int) -> list[int]:
    """Gives the places of the parent and the grandparent, as far as they are known comments."""
    return [
        i for i in ancestors(turns, place, STANCE_ANCESTORS)[::-1] if not turns[i].is_submission
    ]


def thread_features(
    readings: Sequence[Reading], logits: Floats32, shape: RstLstmShape
) -> tuple[Floats32, Floats32]:
    """Gives the thread layer's inputs: the text in its place, and the moves that it makes."""
    # For the comment, its parent and its grandparent.
    scores = np.zeros((len(readings), 1 + STANCE_ANCESTORS, 2, len(STANCES)))
    must_dissent = np.zeros((*scores.shape[:2], 1))
    for row, reading in enumerate(readings):
        line = [(reading.turn, reading.scores[-1]), *reading.above[: shape.ancestors]]
        for step, (turn, own) in enumerate(line):
            scores[row, step] = own.reshape(2, -1)
            is_bound = shape.ancestors > 0 and reading.claim.invites_dissent
            must_dissent[row, step] = is_bound and turn.is_top_level
    centred = (scores - scores.mean(-1, keepdims=True)).reshape(*scores.shape[:2], -1)
    in_place = np.column_stack(
        [
            softmax(_by_head(logits), axis=-1).reshape(len(readings), -1),
            [math.log(reading.tree.size) for reading in readings],
            [shape.opener and reading.turn.is_opener for reading in readings],
            np.concatenate([must_dissent, centred], axis=-1).reshape(len(readings), -1),
        ]
    )
    has_moves = shape.moves and len(readings[0].tags) > 0
    moves = _moves(readings, scores, must_dissent) if has_moves else 0 * in_place[:, :1]
    moves = np.broadcast_to(moves, (len(readings), MOVE_FEATURES))
    return in_place.astype(np.float32), np.array(moves, np.float32, order="C")


def _moves(readings: Sequence[Reading], scores: Floats, must_dissent: Floats) -> Floats:
    """Agreeing means one stance under a supporter, and the other under an opponent."""
    is_top_level = np.array([reading.turn.is_top_level for reading in readings])
    parent = softmax(scores[:, 1, 0], axis=-1)
    lean = np.where(must_dissent[:, 1, 0], -1, parent[:, 0] - parent[:, 1])
    lean = np.where(is_top_level, 1, lean)  # the opening post is for its own title
    tags = np.array([reading.tags for reading in readings])
    gate = np.tanh([reading.claim.logit / 3 for reading in readings])
    is_lost = [not (reading.above or reading.turn.is_top_level) for reading in readings]
    return np.column_stack([tags, tags * lean[:, None], lean, is_top_level, is_lost, 3 * gate])


def positions(logits: Floats32) -> list[Position]:
    """Reads both heads. A premise is irrelevant exactly when the stance is."""
    heads, on_topic = _by_head(logits), len(ON_TOPIC)
    stances, premises = heads[:, 0].argmax(-1), heads[:, 1, :on_topic].argmax(-1)
    return [
        Position(STANCES[stance], STANCES[premise]) if stance < on_topic else IRRELEVANT
        for stance, premise in zip(stances.tolist(), premises.tolist(), strict=True)
    ]


def unit_stances(reading: Reading) -> tuple[Stance, ...]:
    stances = reading.scores[: reading.tree.size, : len(STANCES)].argmax(-1)
    return tuple(map(STANCES.__getitem__, stances.tolist()))


def _by_head(logits: Floats32) -> Floats32:
    return logits.reshape(-1, 2, len(STANCES))
