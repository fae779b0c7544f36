"""What moved a comment's responsiveness, in plain words."""

from bisect import bisect_right
from collections.abc import Collection, Mapping
from typing import NamedTuple

from rejoinder.domain.scores import Factors
from rejoinder.domain.tags import TAGS

# For a factor in the lowest, the middle and the highest third.
_READINGS = {
    "relevance": (
        "It does not seem to be about what its parent said.",
        "It is loosely about what its parent said.",
        "It is about what its parent said.",
    ),
    "novelty": (
        "It mostly copies its parent.",
        "It partly copies its parent.",
        "It is in the writer's own words.",
    ),
    "substance": ("It adds little.", "It adds something.", "It adds much."),
}
_THIRDS = (1 / 3, 2 / 3)
_SLIGHT = 0.1  # in log odds: such a move changes substance by .025 at most


class Reason(NamedTuple):
    factor: str
    value: float
    words: str


def reasons(factors: Factors, tags: Collection[str], weights: Mapping[str, float]) -> list[Reason]:
    """Reads out each factor, and names the moves that raised or lowered substance."""
    moves = sorted(tags, key=lambda tag: (-abs(weights.get(tag, 0)), tag))
    words = {
        factor: _READINGS[factor][bisect_right(_THIRDS, value)]
        for factor, value in factors._asdict().items()
    }
    for verb, sign in (("Raised", 1), ("Lowered", -1)):
        if named := [TAGS[t].label.lower() for t in moves if sign * weights.get(t, 0) >= _SLIGHT]:
            words["substance"] += f" {verb} by: {', '.join(named)}."
    return [Reason(name.capitalize(), getattr(factors, name), said) for name, said in words.items()]
