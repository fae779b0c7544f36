"""What the store keeps of a comment's tagging."""

from collections.abc import Sequence
from typing import NamedTuple

from rejoinder.domain.abuse import AbuseKind
from rejoinder.domain.scores import Factors
from rejoinder.domain.stance import Position
from rejoinder.domain.tagging import Tagging


class Result(NamedTuple):
    probabilities: Sequence[float]
    tags: frozenset[str]
    words: int
    responsiveness: float | None
    context_complete: bool
    position: Position | None = None
    risk: float | None = None
    reasons: frozenset[str] = frozenset()
    carried_from: str | None = None
    factors: Factors | None = None
    abuse: AbuseKind | None = None
    abuse_score: float | None = None

    @classmethod
    def of(
        cls, tagging: Tagging, has_parent: bool, is_notice: bool, position: Position | None
    ) -> "Result":
        """Keeps what holds of a tagging: a score needs the parent, and a notice is only tagged."""
        tagged = tagging.probabilities, tagging.tags, tagging.words
        if is_notice:
            return cls(*tagged, None, has_parent, position)
        return cls(
            *tagged,
            tagging.responsiveness if has_parent else None,
            has_parent,
            position,
            factors=tagging.factors if has_parent else None,
            risk=tagging.risk,
            reasons=tagging.reasons,
            abuse=tagging.abuse,
            abuse_score=tagging.abuse_score,
        )

    def scored_as(self, earlier: "Result") -> "Result":
        """Takes the score that was given while the parent still had its text."""
        return self._replace(
            responsiveness=earlier.responsiveness,
            factors=earlier.factors,
            context_complete=True,
            carried_from=earlier.carried_from,
        )
