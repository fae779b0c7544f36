"""Responsiveness: how well a reply takes up what its parent said, from 0 to 1."""

from bisect import bisect_right
from typing import NamedTuple

# The first word count of each band. The rollup has columns for each, so a change is a migration.
LENGTH_BANDS = (0, 5, 10, 20, 40, 80, 160)


class Factors(NamedTuple):
    """Responsiveness is the product of these three, each from 0 to 1."""

    relevance: float  # whether the reply is about what its parent said
    novelty: float  # 0 for a copy of the parent, 1 for the writer's own words
    substance: float  # how much its moves and its words add


def length_band(words: int) -> int:
    return bisect_right(LENGTH_BANDS, words) - 1
