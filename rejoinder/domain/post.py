"""Posts, as every source delivers them, and the rule for two copies of one."""

from dataclasses import dataclass, replace
from datetime import datetime

COMMENT = "t1_"
SUBMISSION = "t3_"

# As `retrieved_at`: a copy that was pieced together or altered, and so loses to any other.
SECOND_HAND = -1


def bare_id(name: str) -> str:
    return name.removeprefix(COMMENT).removeprefix(SUBMISSION)


@dataclass(frozen=True, slots=True)
class Post:
    """A comment or a submission. Names carry Reddit's prefix, since the two kinds share ids."""

    name: str
    parent: str | None  # None for a submission
    thread_id: str
    subreddit: str
    created_at: datetime
    author: str | None = None  # a pseudonym; None where the account or the post is deleted
    title: str | None = None
    body: str | None = None  # None is the tombstone of a deleted post
    is_notice: bool = False  # from a bot, or a moderator speaking as one
    is_removed: bool = False  # deleted by a moderator or Reddit, and not by its writer
    edited_at: int = 0  # epoch seconds; 0 is never
    retrieved_at: int = 0  # epoch seconds; 0 is unknown

    @property
    def id(self) -> str:
        return bare_id(self.name)

    @property
    def is_comment(self) -> bool:
        return self.name.startswith(COMMENT)

    @property
    def is_reply(self) -> bool:
        """To a comment, that is."""
        return self.parent is not None and self.parent.startswith(COMMENT)

    @property
    def is_deleted(self) -> bool:
        return self.body is None

    @property
    def text(self) -> str:
        """All that a reply can answer. Empty when nothing is left."""
        return (
            f"{self.title}\n\n{self.body}"
            if self.title and self.body
            else self.title or self.body or ""
        )


@dataclass(frozen=True, slots=True)
class Rejection:
    """Where an unreadable record is, and why. It holds no text, so no deletion can miss it."""

    source: str
    position: int
    cause: str


@dataclass(frozen=True, slots=True)
class Bookmark:
    """How far a source has been read. It is committed with the posts that it covers."""

    source: str
    position: int


ANY_SUBREDDIT = "*"


@dataclass(frozen=True, slots=True)
class Gap:
    """A time for which some posts could not be collected."""

    subreddit: str  # in lower case, or ANY_SUBREDDIT
    started_at: datetime | None
    ended_at: datetime
    cause: str


def merge(one: Post, other: Post) -> Post:
    """What two copies of a post come to, in whichever order they arrive."""
    newest = max(one, other, key=_revision)
    if not (one.is_deleted or other.is_deleted):
        return newest
    # Reddit goes on showing the title of a deleted submission, unless that was deleted too.
    title_deleted = any(copy.is_deleted and copy.title is None for copy in (one, other))
    title, is_removed = None if title_deleted else newest.title, one.is_removed or other.is_removed
    return replace(newest, body=None, author=None, title=title, is_removed=is_removed)


def _revision(post: Post) -> tuple[object, ...]:
    # A comment cannot be edited to nothing, so an empty copy is a damaged one and loses.
    is_whole = not (post.is_comment and post.body == "")
    tie_break = (post.author is None, post.text, post.author, post.is_notice)
    return (is_whole, post.edited_at, post.retrieved_at, *tie_break)
