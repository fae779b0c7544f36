"""Labelled texts as RST-LSTM meets them: parsed, and scored by the frozen base classifier."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from rejoinder.domain.rst import Tree
from rejoinder.domain.stance import Position
from rejoinder.domain.text import Paragraph, Utterance, normalise
from rejoinder_inference.bundle import Bundle
from rejoinder_inference.layers import Array
from rejoinder_inference.nodes import pool_nodes, score_nodes
from rejoinder_inference.reading import WholeTexts, parse_texts
from rejoinder_inference.rst.parser import parse
from rejoinder_inference.rst_lstm import Reading, comments_above
from rejoinder_inference.vector_cache import VectorCache
from rejoinder_training.corpus import Thread


@dataclass(frozen=True, slots=True)
class Case:
    corpus: str
    thread: str
    topic: str  # the claim, where every text is labelled for several; otherwise empty
    is_claim: bool  # by the model's own reading of the title
    reading: Reading
    gold: Position


def mean_states(bundle: Bundle, texts: Iterable[str]) -> dict[str, Array]:
    vectors = VectorCache(bundle, size=0).of(((text,) for text in texts), {})
    return {text: each.for_stance for (text,), each in vectors.items()}


def read_cases(
    bundle: Bundle, threads: Sequence[Thread], parser: Bundle, single_pass: bool
) -> list[Case]:
    """`parser` is the model whose trees are used, which may be `bundle` itself."""
    base = bundle.require(bundle.model.base, "stance model")
    asked: dict[Utterance, list[tuple[Thread, int]]] = {}
    for thread in threads:
        for place, label in thread.labels.items():
            if label.positions:
                asked.setdefault(normalise(thread.turns[place].text), []).append((thread, place))
    places = [each for same in asked.values() for each in same]
    claims = [claim for thread, place in places for claim in thread.labels[place].positions]
    above = {
        (id(thread), place): [thread.turns[i] for i in comments_above(thread.turns, place)]
        for thread, place in places
    }
    means = mean_states(bundle, [*claims, *(t.text for turns in above.values() for t in turns)])

    cases = {}
    for text, tree, nodes in _node_vectors(bundle, list(asked), parser, single_pass):
        for thread, place in asked[text]:
            turns, positions = above[id(thread), place], thread.labels[place].positions
            vectors = [nodes, *(means[turn.text][None] for turn in turns)]
            for claim, gold in positions.items():
                scores, *of_turns = score_nodes(base, vectors, [means[claim]] * len(vectors))
                scored = [(turn, whole) for turn, (whole,) in zip(turns, of_turns, strict=True)]
                reading = Reading(tree, scores, thread.turns[place], scored)
                topic = claim if len(positions) > 1 else ""
                is_claim = bundle.model.is_claim(means[claim])
                cases[thread.corpus, thread.id, thread.is_dev, place, claim] = Case(
                    thread.corpus, thread.id, topic, is_claim, reading, gold
                )
    # One order in either form, so that their answers can be compared row by row.
    return [cases[key] for key in sorted(cases)]


def _node_vectors(
    bundle: Bundle, utterances: Sequence[Utterance], parser: Bundle, single_pass: bool
) -> Iterator[tuple[Utterance, Tree, Array]]:
    if not single_pass:
        for utterance, tree in parse_texts(parser, utterances).items():
            yield utterance, tree, _encode_nodes(bundle, utterance, tree)
        return
    network = parser.require(parser.model.parser, "parser")
    theirs = {} if parser is bundle else parse_texts(parser, utterances)
    for texts, encoded in WholeTexts(bundle).of_utterances(utterances):
        states = [each.tokens for each in encoded]
        trees = [theirs[t.utterance] for t in texts] if theirs else parse(network, texts, states)
        for text, tokens, tree in zip(texts, states, trees, strict=True):
            yield text.utterance, tree, pool_nodes(text, tokens, tree)


def _encode_nodes(bundle: Bundle, utterance: Utterance, tree: Tree) -> Array:
    """The paper's form, [nodes, width]: each node is encoded as a text of its own."""
    nodes = (utterance.text[tree.edges[i] : tree.edges[j]].strip() for i, j in tree.spans)
    inputs = [bundle.reader.read((Utterance(node, node, 0, (Paragraph(0),)),)) for node in nodes]
    return np.stack([each.mean for each in bundle.encoder(inputs)])
