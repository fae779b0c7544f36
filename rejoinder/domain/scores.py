"""Responsiveness: a comment's expected rating, 0 to 3, over 3."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from rejoinder.domain.tags import TAG_NAMES

TERMS = ("intercept", "log_words", *TAG_NAMES)

# The first word count of each band. The rollup has columns for each, so a change is a migration.
LENGTH_BANDS = (0, 5, 10, 20, 40, 80, 160)

_LONGEST = 300  # more words than this earn nothing more


class Factors(NamedTuple):
    """Responsiveness is the product of these three, each from 0 to 1."""

    relevance: float  # whether the reply is about what its parent said
    novelty: float  # 0 for a copy of the parent, 1 for the writer's own words
    substance: float  # how much its moves and its words add


def terms(probabilities: Sequence[float], words: int) -> list[float]:
    """The values that the weights multiply, in the order of TERMS."""
    return [1.0, math.log1p(min(words, _LONGEST)), *probabilities]


def responsiveness(weights: dict[str, float], probabilities: Sequence[float], words: int) -> float:
    values = terms(probabilities, words)
    total = sum(weights[term] * value for term, value in zip(TERMS, values, strict=True))
    return 1 / (1 + math.exp(-total))


def length_band(words: int) -> int:
    return bisect_right(LENGTH_BANDS, words) - 1
