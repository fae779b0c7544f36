"""What a tagger is asked, and what it answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

VERSION_LENGTH = 12  # hex digits in a model's version


@dataclass(frozen=True, slots=True)
class Turn:
    """A post in a batch of branches. Parents come before their replies."""

    text: str
    parent: int | None = None  # the parent's place in the batch
    speaker: str | None = None  # None is a stranger to everyone, other Nones included
    tags: frozenset[str] | None = None  # given for a turn that is only context


@dataclass(frozen=True, slots=True)
class Tagging:
    probabilities: tuple[float, ...]  # in the order of TAG_NAMES
    tags: frozenset[str]
    words: int
    responsiveness: float  # meaningful only when the parent was known


class Tagger(Protocol):
    @property
    def version(self) -> str: ...

    @property
    def context_size(self) -> int:
        """How many ancestors bear on a reply's tags."""

    def tag(self, turns: Sequence[Turn]) -> dict[int, Tagging]:
        """Tag every turn that came without tags. The keys are places in the batch."""


def ancestors(turns: Sequence[Turn], place: int, most: int) -> list[int]:
    """The places of a turn's nearest ancestors, oldest first."""
    found: list[int] = []
    parent = turns[place].parent
    while parent is not None and len(found) < most:
        found.append(parent)
        parent = turns[parent].parent
    return found[::-1]
