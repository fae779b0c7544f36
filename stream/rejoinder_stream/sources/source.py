"""What every replayable source offers."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple, Protocol

from rejoinder.domain.post import Post, Rejection, Site, site_name
from rejoinder.errors import RejoinderError
from rejoinder_stream.sources.fields import Fields, UnreadableError


class Entry(NamedTuple):
    record: Post | Rejection
    position: int  # counts from 1
    progress: float


class Source(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def full_name(self) -> str:
        """With its folder, as a rejection gives it."""

    @property
    def identity(self) -> str:
        """Changes when the contents do, so that a checkpoint is never applied to other contents."""

    @property
    def size(self) -> int:
        """In bytes, which give its share of a run."""

    def read(self, after: int = 0) -> Iterator[Entry]: ...


def progress_through(sources: Sequence[Source], source: Source, progress: float) -> float:
    """Gives the share of all the sources that is read, with this share of one of them."""
    earlier = sum(each.size for each in sources[: sources.index(source)])
    return (earlier + progress * source.size) / max(sum(each.size for each in sources), 1)


class Placed(Protocol):
    """The part of a `Post` that decides whether it is selected."""

    @property
    def is_comment(self) -> bool: ...
    @property
    def site(self) -> str: ...
    @property
    def subreddit(self) -> str: ...
    @property
    def thread_id(self) -> str: ...
    @property
    def has_time(self) -> bool: ...
    @property
    def created_at(self) -> datetime: ...


@dataclass(frozen=True, slots=True)
class Selection:
    subreddits: frozenset[str] = frozenset()  # in lower case; empty is all
    since: datetime | None = None
    before: datetime | None = None
    site: str | None = None  # the one that the user has given the source
    share: float = 1.0  # of the threads

    def keeps(self, post: Placed) -> bool:
        # An earlier submission stays, as the context of the comments that are kept.
        is_early = self.since is not None and post.is_comment and post.created_at < self.since
        is_late = self.before is not None and post.created_at >= self.before
        is_bounded = self.since is not None or self.before is not None
        is_undated = is_bounded and post.is_comment and not post.has_time
        is_elsewhere = bool(self.subreddits) and self.subreddits.isdisjoint(
            (name := post.subreddit.lower(), name.removesuffix(f"@{post.site}"))
        )
        is_undrawn = self.share < 1 and _lot(post.thread_id) >= self.share
        return not (is_early or is_late or is_undated or is_elsewhere or is_undrawn)

    @property
    def identity(self) -> str:
        filters = f"[{'+'.join(sorted(self.subreddits))} {self.since} {self.before}]"
        return filters + (self.site or "") + f" {self.share}" * (self.share < 1)


def _lot(thread_id: str) -> float:
    """From 0 to 1, and the same in every file and run, so a larger sample holds a smaller one."""
    return int.from_bytes(hashlib.sha256(thread_id.encode()).digest()[:6]) / 2**48


def given_site(text: str) -> Site:
    """The site that `--site` names."""
    try:
        return Site(Fields({"site": site_name(text)}).name("site"))
    except UnreadableError:
        raise RejoinderError("--site names no site. Give a host, or a short name.") from None


def subreddit_names(spellings: Iterable[str]) -> list[str]:
    """From "AskReddit", "r/AskReddit" or "a,b", in lower case and without repeats."""
    names = (name for text in spellings for name in re.split(r"[\s,+]+", text.lower()))
    return list(dict.fromkeys(filter(None, (name.strip("/").removeprefix("r/") for name in names))))
