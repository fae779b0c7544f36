"""Labelled texts as RST-LSTM meets them: parsed, and scored by the frozen base classifier."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from rejoinder.rst import Tree
from rejoinder.stances import Position
from rejoinder.text import Utterance, normalise
from rejoinder_inference.bundle import Bundle
from rejoinder_inference.reading import encode_nodes, encode_whole, pool_nodes, score_nodes
from rejoinder_inference.rst_lstm import Reading, comments_above
from rejoinder_training.corpus import Thread

_TEXTS_AT_ONCE = 256


@dataclass(frozen=True, slots=True)
class Case:
    corpus: str
    thread: str
    topic: str  # the claim, where every text is labelled for several; otherwise empty
    is_claim: bool  # by the model's own reading of the title
    reading: Reading
    gold: Position


def labelled_texts(threads: Sequence[Thread]) -> list[Utterance]:
    places = ((t, place) for t in threads for place, label in t.labels.items() if label.positions)
    return [normalise(thread.turns[place].text) for thread, place in places]


@torch.no_grad()
def mean_states(bundle: Bundle, texts: Sequence[str]) -> dict[str, Tensor]:
    means: dict[str, Tensor] = {}
    distinct = sorted(set(texts), key=lambda text: (len(text), text))
    for start in range(0, len(distinct), _TEXTS_AT_ONCE):
        some = distinct[start : start + _TEXTS_AT_ONCE]
        encoded = bundle.model.encoder([bundle.reader.read((normalise(text),)) for text in some])
        means |= {text: each.mean.cpu() for text, each in zip(some, encoded, strict=True)}
    return means


@torch.no_grad()
def read_cases(
    bundle: Bundle, threads: Sequence[Thread], trees: Mapping[Utterance, Tree], single_pass: bool
) -> list[Case]:
    base = bundle.require(bundle.model.base, "stance model")
    asked: dict[Utterance, list[tuple[Thread, int, str]]] = {}
    beside: list[str] = []
    for thread in threads:
        for place, label in thread.labels.items():
            for claim in label.positions:
                text = normalise(thread.turns[place].text)
                asked.setdefault(text, []).append((thread, place, claim))
                beside += [
                    claim,
                    *(thread.turns[i].text for i in comments_above(thread.turns, place)),
                ]
    means = mean_states(bundle, beside)

    cases = {}
    for text, nodes in _node_vectors(bundle, list(asked), trees, single_pass):
        for thread, place, claim in asked[text]:
            above = [thread.turns[i] for i in comments_above(thread.turns, place)]
            vectors = [nodes, *(means[turn.text].double().unsqueeze(0) for turn in above)]
            scores, *scores_above = score_nodes(base, vectors, [means[claim]] * len(vectors))
            reading = Reading(
                trees[text],
                scores,
                thread.turns[place],
                list(zip(above, scores_above, strict=True)),
            )
            positions = thread.labels[place].positions
            topic = claim if len(positions) > 1 else ""
            is_claim = bundle.model.is_claim(means[claim])
            cases[thread.corpus, thread.id, thread.is_dev, place, claim] = Case(
                thread.corpus, thread.id, topic, is_claim, reading, positions[claim]
            )
    # One order in either form, so that their answers can be compared row by row.
    return [cases[key] for key in sorted(cases)]


def _node_vectors(
    bundle: Bundle, texts: Sequence[Utterance], trees: Mapping[Utterance, Tree], single_pass: bool
) -> Iterator[tuple[Utterance, Tensor]]:
    encoder, reader = bundle.model.encoder, bundle.reader
    if single_pass:
        for inputs, encoded in encode_whole(encoder, reader, texts):
            for text, each in zip(inputs, encoded, strict=True):
                yield text.utterance, pool_nodes(text, each.tokens, trees[text.utterance])
    else:
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            some = texts[start : start + _TEXTS_AT_ONCE]
            yield from zip(
                some, encode_nodes(encoder, reader, some, [trees[t] for t in some]), strict=True
            )
