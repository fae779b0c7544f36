"""Labelled texts as RST-LSTM meets them: parsed, and scored by the frozen base classifier."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from rejoinder.domain.rst import Tree
from rejoinder.domain.stance import invites_dissent
from rejoinder.domain.text import Paragraph, Utterance, normalise
from rejoinder_inference.arrays import Floats32
from rejoinder_inference.steps.parsing.parser import Parser
from rejoinder_inference.steps.passages import Packed
from rejoinder_inference.steps.stance import Reading, StancePredictor, comments_above, pool_nodes
from rejoinder_training.datasets.corpus import GoldPosition, Thread, joined
from rejoinder_training.frozen_model import FrozenModel


@dataclass(frozen=True, slots=True)
class Case:
    corpus: str
    source: str
    thread: str
    topic: str  # the claim, where every text is labelled for several; otherwise empty
    reading: Reading
    gold: GoldPosition


def read_cases(frozen: FrozenModel, threads: Sequence[Thread], single_pass: bool) -> list[Case]:
    """Gives them in one order in either form, so that their answers can be compared row by row."""
    threads = [t for t in threads if any(label.positions for label in t.labels.values())]
    if not threads:
        return []
    predictor = StancePredictor(frozen.model, frozen.runtime)
    turns, firsts = joined(thread.turns for thread in threads)
    labelled = {
        first + place: (thread, label)
        for thread, first in zip(threads, firsts, strict=True)
        for place, label in thread.labels.items()
        if label.positions
    }
    asked: dict[Utterance, list[int]] = defaultdict(list)
    for place in labelled:
        asked[normalise(turns[place].text)].append(place)
    titles = (claim for _, label in labelled.values() for claim in label.positions)
    claims = predictor.read_titles(frozen.encoder, titles)
    above = {place: [turns[i] for i in comments_above(turns, place)] for place in labelled}
    vectors = frozen.encoder.vectors(((t.text,) for each in above.values() for t in each), {})
    tags: dict[int, list[float]] = {}
    if frozen.model.has("ncodip"):
        scores = frozen.annotator.score(frozen.annotator.read(turns))
        tags = dict(zip(scores.replies.places, scores.tags.probabilities.tolist(), strict=True))

    cases = {}
    for text, tree, nodes in _node_vectors(frozen, list(asked), single_pass):
        for place in asked[text]:
            (thread, label), turn = labelled[place], turns[place]
            texts = [nodes, *(vectors[each.text,].mean[None] for each in above[place])]
            for title, gold in label.positions.items():
                claim = claims[title]._replace(invites_dissent=invites_dissent(turn.title or ""))
                own, *wholes = predictor.score_nodes(texts, [claim] * len(texts))
                scored = [(t, whole) for t, (whole,) in zip(above[place], wholes, strict=True)]
                reading = Reading(tree, own, claim, turn, scored, tags.get(place, ()))
                topic = title if len(label.positions) > 1 else ""
                case = Case(thread.corpus, label.source, thread.id, topic, reading, gold)
                cases[place, title] = case
    return [cases[key] for key in sorted(cases)]


def _node_vectors(
    frozen: FrozenModel, utterances: Sequence[Utterance], single_pass: bool
) -> Iterator[tuple[Utterance, Tree, Floats32]]:
    parsing = frozen.other_parser or frozen
    parser = Parser(parsing.model, parsing.runtime)
    is_shared = single_pass and parsing is frozen
    trees = {} if is_shared else parser.parse_all(parsing.encoder, utterances)
    if not single_pass:
        yield from ((text, tree, _encode_nodes(frozen, text, tree)) for text, tree in trees.items())
        return
    for group in frozen.encoder.utterances(utterances):
        parsed = parser.parse(group) if is_shared else [trees[x.text.utterance] for x in group]
        for encoded, tree in zip(group, parsed, strict=True):
            yield encoded.text.utterance, tree, pool_nodes(encoded, tree)


def _encode_nodes(frozen: FrozenModel, utterance: Utterance, tree: Tree) -> Floats32:
    """Gives the paper's form, [nodes, width]: each node is encoded as a text of its own."""
    texts = (utterance.text[tree.edges[i] : tree.edges[j]].strip() for i, j in tree.spans)
    reader = frozen.encoder.reader
    packed = Packed([reader.read((Utterance(text, text, 0, (Paragraph(0),)),)) for text in texts])
    return np.asarray(frozen.runtime.encode(packed.inputs, with_states=False)()[1])
