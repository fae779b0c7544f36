"""Risk: how much a comment and its parent resemble the run-up to a personal attack."""

import math
from collections.abc import Sequence

import msgspec

from rejoinder.domain.tags import TAG_NAMES

# A comment's own tag probabilities, then the tags given to its parent. Length and depth are left
# out: they separate the training chains by an accident of how those were sampled.
TERMS = ("intercept", *TAG_NAMES, *(f"parent_{name}" for name in TAG_NAMES))

_WEIGHT_OF_A_REASON = 0.5


def terms(probabilities: Sequence[float], parent_tags: frozenset[str]) -> list[float]:
    # The root lets a faint sign of a tag count.
    return [1.0, *map(math.sqrt, probabilities), *(float(t in parent_tags) for t in TAG_NAMES)]


class Forecaster(msgspec.Struct, frozen=True):
    weights: dict[str, float]
    threshold: float

    def __post_init__(self) -> None:
        if self.weights.keys() != set(TERMS):
            raise ValueError("the forecaster is for another tagset")

    def risk(self, probabilities: Sequence[float], parent_tags: frozenset[str]) -> float:
        values = zip(TERMS, terms(probabilities, parent_tags), strict=True)
        return 1 / (1 + math.exp(-sum(self.weights[term] * value for term, value in values)))

    def reasons(self, tags: frozenset[str]) -> frozenset[str]:
        return frozenset(tag for tag in tags if self.weights[tag] >= _WEIGHT_OF_A_REASON)
