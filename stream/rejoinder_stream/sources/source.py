"""What every replayable source offers."""

import re
from collections.abc import Iterable, Iterator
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
    def identity(self) -> str:
        """Changes when the contents do, so that a checkpoint is never applied to other contents."""

    def read(self, after: int = 0) -> Iterator[Entry]: ...


@dataclass(frozen=True, slots=True)
class Selection:
    subreddits: frozenset[str] = frozenset()  # in lower case; empty is all
    since: datetime | None = None
    before: datetime | None = None
    site: str | None = None  # the one that the user has given the source

    def keeps(self, post: Post) -> bool:
        # An earlier submission stays, as the context of the comments that are kept.
        is_early = post.is_comment and self.since is not None and post.created_at < self.since
        is_late = self.before is not None and post.created_at >= self.before
        is_bounded = self.since is not None or self.before is not None
        is_undated = post.is_comment and is_bounded and not post.has_time
        is_elsewhere = bool(self.subreddits) and self.subreddits.isdisjoint(
            (name := post.subreddit.lower(), name.removesuffix(f"@{post.site}"))
        )
        return not (is_early or is_late or is_undated or is_elsewhere)

    @property
    def identity(self) -> str:
        return f"[{'+'.join(sorted(self.subreddits))} {self.since} {self.before}]{self.site or ''}"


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
