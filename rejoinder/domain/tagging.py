"""What a tagger is asked, and what it answers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

from rejoinder.domain.abuse import AbuseKind
from rejoinder.domain.model_card import ModelCard
from rejoinder.domain.post import SUBMISSION, Post
from rejoinder.domain.rst import Tree
from rejoinder.domain.scores import Factors
from rejoinder.domain.stance import Position, Stance
from rejoinder.domain.tags import TAGS

VERSION_LENGTH = 12  # hex digits in a model's version


@dataclass(frozen=True, slots=True)
class Turn:
    """A post in a batch of branches. Parents come before their replies."""

    text: str
    parent: int | None = None  # the parent's place in the batch
    speaker: str | None = None  # None is a stranger to everyone, other Nones included
    tags: frozenset[str] | None = None  # given for a turn that is only context
    title: str | None = None  # the thread's, which is the claim; None while it is unknown
    is_opener: bool = False  # whether the speaker is the thread's original poster
    is_submission: bool = False
    is_top_level: bool = False


def turn_of(
    post: Post,
    submission: Post | None,
    parent: int | None = None,
    tags: frozenset[str] | None = None,
) -> Turn:
    title, opener = (submission.title, submission.author) if submission else (None, None)
    is_opener = opener is not None and post.author == opener
    is_top_level = (post.parent or "").startswith(SUBMISSION)
    return Turn(
        post.text, parent, post.author, tags, title, is_opener, not post.is_comment, is_top_level
    )


@dataclass(frozen=True, slots=True)
class Rhetoric:
    tree: Tree  # over the normalised text
    position: Position | None = None  # None while the title is unknown
    unit_stances: tuple[Stance, ...] = ()  # empty unless the title makes a claim


@dataclass(frozen=True, slots=True)
class Tagging:
    probabilities: tuple[float, ...]  # in the order of TAG_NAMES
    tags: frozenset[str]
    words: int
    responsiveness: float  # meaningful only when the parent was known
    rhetoric: Rhetoric | None = None  # None from a model without a parser
    risk: float | None = None  # None from a model without a forecaster
    reasons: frozenset[str] = frozenset()  # the given tags that raised it
    unknown_language: str | None = None  # with one, the model has given nothing else
    factors: Factors | None = None  # of responsiveness; None from a model without relevance
    abuse: AbuseKind | None = None
    abuse_score: float | None = None  # None from a model without abuse heads

    @classmethod
    def none(cls, unknown_language: str | None = None) -> "Tagging":
        return cls((0.0,) * len(TAGS), frozenset(), 0, 0.0, unknown_language=unknown_language)


class Tagger(Protocol):
    @property
    def version(self) -> str: ...

    @property
    def card(self) -> ModelCard: ...

    @property
    def context_size(self) -> int:
        """How many ancestors bear on a reply's results."""

    def expect(self, texts: Iterable[str]) -> None:
        """A hint that these will be tagged in the batch after the next, so work may begin."""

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
