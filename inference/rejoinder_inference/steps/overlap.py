"""Compares a reply's words with its parent's."""

import math
import re
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

_WORD = re.compile(r"\w+")
_STEM = 7  # letters

# A reply keeps all its novelty until more than this share of it is copied.
_FAIR_USE = 0.5


@dataclass(frozen=True, slots=True)
class Wording:
    words: list[str]
    stems: set[str]
    pairs: set[tuple[str, str]]

    @classmethod
    def of(cls, text: str) -> Self:
        words = [word[:_STEM] for word in _WORD.findall(text.lower())] or text.split()
        return cls(words, set(words), set(pairwise(words)))


def overlap(reply: Wording, parent: Wording) -> list[float]:
    """Counts the shared words by their length, since a long word is a rare one."""
    lengths = [len(stem) for stem in reply.stems & parent.stems]
    counts = (
        lengths.count(4),
        lengths.count(5) + lengths.count(6),
        lengths.count(_STEM),
        len(reply.pairs & parent.pairs),
    )
    return [*map(math.log1p, counts), *(math.log1p(len(x.stems)) / 2 for x in (reply, parent))]


def novelty(reply: Wording, parent: Wording) -> float:
    """Gives 0 for a reply that only quotes or copies its parent, and 1 for one in its own words."""
    if not reply.words:
        return 0.0
    # The first catches a copy of any part, and the second a copy with its words in another order.
    in_order = len(reply.pairs & parent.pairs) / len(reply.pairs) if len(reply.pairs) > 3 else 0
    shared = len(reply.stems & parent.stems)
    in_any_order = shared / (len(reply.stems) + len(parent.stems) - shared)
    return min((1 - max(in_order, in_any_order)) / (1 - _FAIR_USE), 1.0)
