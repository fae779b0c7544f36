"""What a forum must offer to be followed live. docs/adding-a-source.md walks through one."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Protocol

from rejoinder.domain.post import Gap, Post, Rejection, Site
from rejoinder.errors import OutageError
from rejoinder_stream.sources.fields import UnreadableError
from rejoinder_stream.sources.live.addresses import Address


class UnavailableError(OutageError):
    """The forum answers, and refuses. The message goes on from the address: "is private"."""


@dataclass(slots=True)
class Batch:
    """What a poll or a lookup brought."""

    posts: list[Post] = field(default_factory=list)
    rejections: list[Rejection] = field(default_factory=list)
    # Names of posts that exist and cannot be read yet. They are looked up until they can.
    pending: list[str] = field(default_factory=list)
    # Names of posts that the forum itself says it no longer shows. Silence is not enough.
    gone: list[str] = field(default_factory=list)

    @contextmanager
    def rejecting(self, source: str, position: int = 0) -> Iterator[None]:
        """Turns a record that cannot be read into a rejection, so that its neighbours are kept."""
        try:
            yield
        except UnreadableError as error:
            self.rejections.append(Rejection(source, position, str(error)))


@dataclass(slots=True)
class Poll:
    batch: Batch  # oldest first
    watermark: int  # stored once the batch is delivered, and given to the next poll
    gap: Gap | None = None
    has_more: bool = False  # poll again without a pause
    is_last: bool = False  # the feed has ended


class Feed(Protocol):
    """New posts, from some position on. For a list that is read newest first, use `Listing`."""

    @property
    def key(self) -> str:
        """The name that its watermark is stored under."""

    def poll(self, watermark: int) -> Poll:
        """Reads what has come since the watermark, which is 0 at the very first poll."""


class LiveSource(Protocol):
    """One site. Its methods raise `OutageError` or `UnavailableError`, and are then tried again."""

    @property
    def site(self) -> Site: ...

    @property
    def lookup_size(self) -> int:
        """How many posts one request can fetch by name. 0 if none can."""

    def feeds(self, address: Address) -> Sequence[Feed]:
        """Gives the feeds that together hold all that is written at this address."""

    def look_up(self, wanted: Mapping[str, Post | None]) -> Batch:
        """Fetches posts by name. Each comes with its stored copy, if there is one."""
