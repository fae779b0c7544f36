"""Each comment's tree and its position on the thread's title, from one encoding of it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from rejoinder.domain.rst import Tree
from rejoinder.domain.stance import IRRELEVANT
from rejoinder.domain.tagging import Rhetoric, Turn
from rejoinder_inference.arrays import Floats32
from rejoinder_inference.steps.encoding import Encoded, TextEncoder, Texts, Vectors
from rejoinder_inference.steps.parsing.parser import Parser
from rejoinder_inference.steps.stance import (
    Claim,
    Reading,
    StancePredictor,
    comments_above,
    pool_nodes,
    unit_stances,
)


class RhetoricBatch:
    """Reads the tokens' states as each group passes, and concludes at the end."""

    def __init__(
        self,
        turns: Sequence[Turn],
        encoder: TextEncoder,
        parser: Parser,
        stance: StancePredictor | None,
    ) -> None:
        self._turns, self._encoder, self._parser, self._stance = turns, encoder, parser, stance
        self._places: dict[str, list[int]] = defaultdict(list)
        titles: dict[int, str] = {}
        for place, turn in enumerate(turns):
            if turn.tags is None:
                self._places[turn.text].append(place)
                if turn.title is not None:
                    titles[place] = turn.title
        read = stance.read_titles(encoder, titles.values()) if stance else {}
        claims = {title: claim for title, claim in read.items() if claim.logit >= 0}
        self._claims = {place: claims[title] for place, title in titles.items() if title in claims}
        self._trees: dict[int, Tree] = {}
        self._scores: dict[int, Floats32] = {}

    def read(self, group: Mapping[str, Encoded]) -> None:
        nodes: dict[int, Floats32] = {}
        copies: dict[int, int] = {}
        trees = self._parser.parse(list(group.values()))
        for (markdown, encoded), tree in zip(group.items(), trees, strict=True):
            # A text that is pasted again and again under one title is scored once.
            firsts: dict[str | None, int] = {}
            for place in self._places[markdown]:
                self._trees[place] = tree
                if place in self._claims:
                    copies[place] = firsts.setdefault(self._turns[place].title, place)
            if firsts:
                nodes |= dict.fromkeys(firsts.values(), pool_nodes(encoded, tree))
        scores = self._score(nodes, self._claims)
        self._scores |= {place: scores[first] for place, first in copies.items()}

    def conclude(
        self, tags: Mapping[int, Sequence[float]], at_hand: Mapping[Texts, Vectors]
    ) -> dict[int, Rhetoric]:
        """Gives the rhetoric of the turns that have these tag probabilities."""
        turns, stance = self._turns, self._stance
        rhetoric = {
            p: Rhetoric(
                self._trees[p], IRRELEVANT if stance and turns[p].title is not None else None
            )
            for p in tags
        }
        above = {place: comments_above(turns, place) for place in self._claims if place in tags}
        if not (stance and above):
            return rhetoric
        claims = {i: self._claims[place] for place in above for i in above[place]}
        vectors = self._encoder.vectors(((turns[i].text,) for i in claims), at_hand)
        wholes = self._score({i: vectors[turns[i].text,].mean[None] for i in claims}, claims)
        readings = [
            Reading(
                self._trees[place],
                self._scores[place],
                self._claims[place],
                turns[place],
                [(turns[i], wholes[i][0]) for i in above[place]],
                tags[place],
            )
            for place in above
        ]
        for place, reading, position in zip(above, readings, stance(readings), strict=True):
            rhetoric[place] = Rhetoric(reading.tree, position, unit_stances(reading))
        return rhetoric

    def _score(
        self, nodes: dict[int, Floats32], claims: Mapping[int, Claim]
    ) -> dict[int, Floats32]:
        if self._stance is None:
            return {}
        scores = self._stance.score_nodes(list(nodes.values()), [claims[p] for p in nodes])
        return dict(zip(nodes, scores, strict=True))
