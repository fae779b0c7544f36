"""Each comment's tree and its position on the thread's title, from one encoding of it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from rejoinder.domain.rst import Tree
from rejoinder.domain.stance import IRRELEVANT, claim_of
from rejoinder.domain.tagging import Rhetoric, Turn
from rejoinder.domain.text import Utterance
from rejoinder_inference.bundle import Bundle
from rejoinder_inference.calibration import Floats
from rejoinder_inference.layers import Array
from rejoinder_inference.nodes import pool_nodes, score_nodes
from rejoinder_inference.reading import WholeTexts
from rejoinder_inference.rst.parser import parse
from rejoinder_inference.rst_lstm import Reading, comments_above, positions
from rejoinder_inference.vector_cache import Texts, VectorCache, Vectors


class Analysis(NamedTuple):
    rhetoric: dict[int, Rhetoric]
    # These come too, so that the tagger need not read the texts again.
    utterances: dict[str, Utterance]
    vectors: dict[Texts, Vectors]


class Rhetorician:
    def __init__(self, bundle: Bundle, vectors: VectorCache) -> None:
        self.texts = WholeTexts(bundle)
        self._model = bundle.model
        self._parser = bundle.require(bundle.model.parser, "parser")
        self._vectors = vectors

    def read(self, turns: Sequence[Turn]) -> Analysis:
        """For the turns to tag."""
        places: dict[str, list[int]] = defaultdict(list)
        for place, turn in enumerate(turns):
            if turn.tags is None:
                places[turn.text].append(place)
        claims = self._claims({p: turns[p].title for same in places.values() for p in same})

        utterances: dict[str, Utterance] = {}
        at_hand: dict[Texts, Vectors] = {}
        trees: dict[int, Tree] = {}
        scores: dict[int, Floats] = {}
        for markdowns, texts, encoded in self.texts.of_markdown(places):
            parsed = parse(self._parser, texts, [each.tokens for each in encoded])
            nodes: dict[int, Array] = {}
            for markdown, text, each, tree in zip(markdowns, texts, encoded, parsed, strict=True):
                utterances[markdown] = text.utterance
                at_hand[markdown,] = self._vectors.keep((markdown,), each)
                for place in places[markdown]:
                    trees[place] = tree
                    if place in claims:
                        nodes[place] = pool_nodes(text, each.tokens, tree)
            scores |= self._score(nodes, claims)

        above = {place: comments_above(turns, place) for place in claims}
        claims_above = {i: claims[place] for place in claims for i in above[place]}
        at_hand |= self._vectors.of(((turns[i].text,) for i in claims_above), at_hand)
        wholes = {i: at_hand[turns[i].text,].for_stance[None] for i in claims_above}
        scores_above = self._score(wholes, claims_above)
        readings = {
            place: Reading(
                trees[place],
                scores[place],
                turns[place],
                [(turns[i], scores_above[i][0]) for i in above[place]],
            )
            for place in claims
        }
        return Analysis(self._conclude(turns, trees, readings), utterances, at_hand)

    def _claims(self, titles: Mapping[int, str | None]) -> dict[int, Array]:
        """The vector of each title that makes a claim."""
        if self._model.rst_lstm is None:
            return {}
        passages = {t: (claim_of(t),) for t in set(titles.values()) if t is not None}
        vectors = self._vectors.of(passages.values(), {})
        means = {title: vectors[passage].for_stance for title, passage in passages.items()}
        claims = {title: mean for title, mean in means.items() if self._model.is_claim(mean)}
        return {place: claims[title] for place, title in titles.items() if title in claims}

    def _score(self, nodes: dict[int, Array], claims: Mapping[int, Array]) -> dict[int, Floats]:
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
