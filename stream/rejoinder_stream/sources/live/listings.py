"""One of a subreddit's listings, read back to a watermark."""

import math
from dataclasses import dataclass
from datetime import UTC, datetime

from rejoinder.domain.post import Gap, Post, Rejection
from rejoinder_stream.sources.live.reddit import PAGE_SIZE, Page, Reddit

COMMENTS, SUBMISSIONS = "comments", "new"

_OVERLAP_SECONDS = 10  # Reddit can list a post a little after a younger one
_MOST_PAGES = 20  # a listing holds about ten
_TAIL = 5
_WAS_EMPTY = 1  # a watermark older than any post
_QUIET_RATE = 0.001  # posts a second


@dataclass(frozen=True, slots=True)
class Haul:
    posts: list[Post]  # oldest first
    rejections: list[Rejection]
    watermark: int
    gap: Gap | None


@dataclass(slots=True)
class Listing:
    subreddit: str
    kind: str
    watermark: int = 0  # all up to this epoch second has been delivered; 0 before the first poll
    polled_at: float = -math.inf  # monotonic, as is `not_before`
    not_before: float = 0.0
    rate: float = 0.0
    failures: int = 0

    @property
    def checkpoint(self) -> str:
        return f"reddit r/{self.subreddit}/{self.kind}"

    def urgency(self, now: float) -> float:
        """When requests are scarce, polling by the root of the rate gives the least mean delay."""
        return (now - self.polled_at) * math.sqrt(self.rate + _QUIET_RATE)

    def read(self, reddit: Reddit) -> Haul:
        pages = [reddit.listing(self.subreddit, self.kind)]
        while pages[-1].after and len(pages) < _MOST_PAGES and not self._is_behind(pages[-1]):
            pages.append(reddit.listing(self.subreddit, self.kind, pages[-1].after))

        posts = [post for page in pages for post in page.posts]
        rejections = [rejection for page in pages for rejection in page.rejections]
        newest = max((int(post.created_at.timestamp()) for post in posts), default=_WAS_EMPTY)
        return Haul(posts[::-1], rejections, max(newest, self.watermark), self._gap(posts))

    def _gap(self, posts: list[Post]) -> Gap | None:
        # A listing of one page is a small subreddit's whole, not one that Reddit has cut short.
        if not self.watermark or len(posts) <= PAGE_SIZE:
            return None
        tail = [post.created_at for post in posts[-_TAIL:]]
        reached = datetime.fromtimestamp(self.watermark, UTC)
        if min(tail) <= reached:
            return None
        what = "comments" if self.kind == COMMENTS else "submissions"
        started_at = None if self.watermark == _WAS_EMPTY else reached
        return Gap(self.subreddit, started_at, max(tail), f"Reddit no longer lists these {what}")

    def _is_behind(self, page: Page) -> bool:
        if not self.watermark:
            # A first poll takes the backlog of comments. Their submissions come on request.
            return self.kind == SUBMISSIONS
        # Reddit brings an old post back now and then, so one alone does not end the search.
        tail = [post.created_at.timestamp() for post in page.posts[-_TAIL:]]
        return max(tail, default=math.inf) < self.watermark - _OVERLAP_SECONDS
