"""The turns to tag, each beside its parent, as the rows that every head reads."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from rejoinder.domain.tagging import Turn, ancestors
from rejoinder.domain.text import Utterance
from rejoinder_inference.arrays import Indices
from rejoinder_inference.steps.context import NO_OVERLAP
from rejoinder_inference.steps.encoding import TextEncoder, Texts, Vectors
from rejoinder_inference.steps.overlap import Wording, novelty, overlap


class Replies:
    """Holds each reply's vectors and shared words, with its parent's.

    Without a parent, a reply's own vectors stand in its place, and the heads ignore them.
    """

    def __init__(
        self,
        turns: Sequence[Turn],
        utterances: Mapping[str, Utterance],
        encoder: TextEncoder,
        at_hand: Mapping[Texts, Vectors],
        context_size: int,
    ) -> None:
        self.turns = turns
        self.places = [place for place, turn in enumerate(turns) if turn.tags is None]
        self.above = [ancestors(turns, place, context_size) for place in self.places]
        own = [(turns[place].text,) for place in self.places]
        contexts = [tuple(turns[place].text for place in above) for above in self.above]
        parents = [context[-1:] for context in contexts]
        found = encoder.vectors(filter(None, [*own, *contexts, *parents]), at_hand)

        def rows(passages: Sequence[Texts]) -> list[Vectors]:
            return [found[passage or reply] for passage, reply in zip(passages, own, strict=True)]

        self.vectors, self.means = map(np.array, zip(*rows(own), strict=True))
        self.parent_vectors, self.parent_means = map(np.array, zip(*rows(parents), strict=True))
        self.context_vectors = np.array([each.vector for each in rows(contexts)])

        self.words = np.array([utterances[text].words for (text,) in own])
        self.overlap: list[Sequence[float]] = [NO_OVERLAP] * len(own)
        self.novelty = np.ones(len(own))
        wordings = {parent: Wording.of(*parent) for parent in set(parents) if parent}
        for row, ((text,), parent) in enumerate(zip(own, parents, strict=True)):
            if parent:
                pair = Wording.of(utterances[text].own_text), wordings[parent]
                self.overlap[row], self.novelty[row] = overlap(*pair), novelty(*pair)

    def __len__(self) -> int:
        return len(self.places)

    def rows_of(self, places: ArrayLike) -> Indices:
        """Gives the rows of the replies at these places among the turns."""
        return np.asarray(np.searchsorted(self.places, places))
