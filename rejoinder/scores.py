"""Responsiveness: a comment's expected rating, 0 to 3, over 3."""

import math
from bisect import bisect_right
from collections.abc import Sequence

from rejoinder.tagset import TAG_NAMES

TERMS = ("intercept", "log_words", *TAG_NAMES)

# The first word count of each band. The rollup has columns for each, so a change is a migration.
LENGTH_BANDS = (0, 5, 10, 20, 40, 80, 160)

_LONGEST = 300  # more words than this earn nothing more


def terms(probabilities: Sequence[float], words: int) -> list[float]:
    """The values that the weights multiply, in the order of TERMS."""
    return [1.0, math.log1p(min(words, _LONGEST)), *probabilities]


def responsiveness(weights: dict[str, float], probabilities: Sequence[float], words: int) -> float:
    values = terms(probabilities, words)
    total = sum(weights[term] * value for term, value in zip(TERMS, values, strict=True))
    return 1 / (1 + math.exp(-total))


def length_band(words: int) -> int:
    return bisect_right(LENGTH_BANDS, words) - 1
