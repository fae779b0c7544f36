"""Each comment's tree and its position on the thread's title, from one encoding of it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import TypeVar

from torch import Tensor

from rejoinder.rst import Tree
from rejoinder.stances import IRRELEVANT, claim_of
from rejoinder.tagging import Rhetoric, Turn
from rejoinder.text import Utterance, normalise
from rejoinder_inference.bundle import Bundle
from rejoinder_inference.passages import Passage
from rejoinder_inference.reading import encode_whole, pool_nodes, score_nodes
from rejoinder_inference.rst.parser import parse
from rejoinder_inference.rst_lstm import Reading, comments_above, positions
from rejoinder_inference.vector_cache import VectorCache, Vectors

_Key = TypeVar("_Key")


class Rhetorician:
    def __init__(self, bundle: Bundle, vectors: VectorCache) -> None:
        self._model = bundle.model
        self._reader = bundle.reader
        self._parser = bundle.require(bundle.model.parser, "parser")
        self._vectors = vectors

    def read(
        self, turns: Sequence[Turn], utterances: Sequence[Utterance]
    ) -> tuple[dict[int, Rhetoric], dict[Passage, Vectors]]:
        """For the turns to tag. Their vectors come too, so that the tagger need not encode them."""
        places: dict[Utterance, list[int]] = defaultdict(list)
        for place, turn in enumerate(turns):
            if turn.tags is None:
                places[utterances[place]].append(place)
        claims = self._claims({p: turns[p].title for same in places.values() for p in same})

        at_hand: dict[Passage, Vectors] = {}
        trees: dict[int, Tree] = {}
        scores: dict[int, Tensor] = {}
        for texts, encoded in encode_whole(self._model.encoder, self._reader, places):
            parsed = parse(self._parser, texts, [each.tokens for each in encoded])
            nodes: dict[int, Tensor] = {}
            for text, each, tree in zip(texts, encoded, parsed, strict=True):
                at_hand[text.utterance,] = self._vectors.keep((text.utterance,), each)
                for place in places[text.utterance]:
                    trees[place] = tree
                    if place in claims:
                        nodes[place] = pool_nodes(text, each.tokens, tree)
            scores |= self._score(nodes, claims)

        above = {
            (place, i): (utterances[i],) for place in claims for i in comments_above(turns, place)
        }
        at_hand |= self._vectors.of(above.values(), at_hand)
        scores_above = self._score(
            {key: at_hand[passage].for_stance.unsqueeze(0) for key, passage in above.items()},
            {(place, i): claims[place] for place, i in above},
        )
        readings = {
            place: Reading(
                trees[place],
                scores[place],
                turns[place],
                [(turns[i], scores_above[place, i]) for i in comments_above(turns, place)],
            )
            for place in claims
        }
        return self._conclude(turns, trees, readings), at_hand

    def _claims(self, titles: Mapping[int, str | None]) -> dict[int, Tensor]:
        """The vector of each title that makes a claim."""
        if self._model.rst_lstm is None:
            return {}
        passages = {t: (normalise(claim_of(t)),) for t in set(titles.values()) if t is not None}
        vectors = self._vectors.of(passages.values(), {})
        means = {title: vectors[passage].for_stance for title, passage in passages.items()}
        claims = {title: mean for title, mean in means.items() if self._model.is_claim(mean)}
        return {place: claims[title] for place, title in titles.items() if title in claims}

    def _score(
        self, nodes: dict[_Key, Tensor], claims: Mapping[_Key, Tensor]
    ) -> dict[_Key, Tensor]:
        if self._model.base is None:
            return {}
        scores = score_nodes(self._model.base, list(nodes.values()), [claims[p] for p in nodes])
        return dict(zip(nodes, scores, strict=True))

    def _conclude(
        self, turns: Sequence[Turn], trees: Mapping[int, Tree], readings: Mapping[int, Reading]
    ) -> dict[int, Rhetoric]:
        rst_lstm = self._model.rst_lstm
        rhetoric = {
            place: Rhetoric(
                tree, IRRELEVANT if rst_lstm and turns[place].title is not None else None
            )
            for place, tree in trees.items()
        }
        if rst_lstm and readings:
            concluded = positions(rst_lstm(list(readings.values())))
            for (place, reading), position in zip(readings.items(), concluded, strict=True):
                units = positions(reading.scores[: reading.tree.size])
                rhetoric[place] = Rhetoric(reading.tree, position, tuple(u.stance for u in units))
        return rhetoric
