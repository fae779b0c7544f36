"""Treebank documents cut into texts of about a comment's size, afresh for each epoch."""

import random
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence

from rejoinder_training.datasets.treebanks.documents import Annotated, Document
from rejoinder_training.recipes import Recipe

_CHARACTERS = (300, 1100)
_PUNCTUATION = re.compile(r"[^\w\s']+")


def epoch_excerpts(documents: Sequence[Document], recipe: Recipe, epoch: int) -> list[Annotated]:
    rng = random.Random(f"{recipe.seed}:{epoch}")
    excerpts = [
        _bare(excerpt) if rng.random() < recipe.bare_share else excerpt
        for document in documents
        for excerpt in _cut(document.text, rng)
    ]
    return rng.sample(excerpts, len(excerpts))


def _cut(text: Annotated, rng: random.Random) -> Iterator[Annotated]:
    """Between paragraphs where they allow it, or else between sentences, or else units."""
    edges, size, start = text.tree.edges, text.tree.size, 0
    while start < size:
        wanted = min(bisect_left(edges, edges[start] + rng.randint(*_CHARACTERS)), size)
        furthest = edges[start] + _CHARACTERS[1]
        for marks in (text.paragraphs, text.sentences, [wanted]):
            ends = [
                e for e in (*marks, size) if e > start and (edges[e] <= furthest or e == wanted)
            ]
            if ends:
                break
        end = min(ends, key=lambda e: abs(e - wanted))
        yield text.within(start, end)
        start = end


def _bare(text: Annotated) -> Annotated:
    units = [
        " ".join(_PUNCTUATION.sub(" ", u.lower()).split() or u.split()) + " " for u in text.units
    ]
    return Annotated.of(units, text.tree.joins, text.paragraphs)
