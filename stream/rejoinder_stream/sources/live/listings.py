"""A list of posts that comes newest first, read back to a watermark in time."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime

from rejoinder.domain.post import Gap
from rejoinder.errors import OutageError
from rejoinder_stream.sources.live.clock import Clock
from rejoinder_stream.sources.live.protocol import Batch, Poll

MOST_PAGES, MOST_POSTS = 100, 10_000  # that one poll reads

_OVERLAP_SECONDS = 10  # a post can be listed a little after a younger one
_SWEEP_SECONDS = 600
_TAIL = 5
_TRIES = 3
_WAS_EMPTY = 1  # a watermark older than any post


@dataclass(slots=True)
class Page:
    batch: Batch  # newest first
    cursor: str | None  # leads to the next, older page; None on the last
    # When each post on it was written, with those that the source has left out of the batch.
    times: list[datetime] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.times = self.times or [post.created_at for post in self.batch.posts]

    @property
    def is_empty(self) -> bool:
        return not (self.times or self.batch.rejections)


@dataclass(slots=True)
class Listing:
    """A `Feed` that needs only a way to fetch a page."""

    key: str
    subreddit: str  # whose gaps these are
    fetch: Callable[[str | None], Page]  # takes a cursor, or None for the newest page
    clock: Clock
    late_seconds: int  # how long after it was written a post may first be listed
    first_pages: int = 10  # how much of the past a first poll takes
    whole_below: float = math.inf  # a listing of this many posts may have been cut short

    _pages: list[Page] = field(default_factory=list)  # of a read that an outage interrupted
    _began_at: float = 0.0
    _failures: int = 0  # of the page that is to be fetched next
    _short_reads: int = 0
    _swept_to: int = 0
    _next_sweep: float = 0.0

    def poll(self, watermark: int) -> Poll:
        """Reads pages back to the watermark, and reports a gap where they do not reach it."""
        if not self._pages:
            self._began_at = self.clock.time()
        if watermark > self._began_at + _SWEEP_SECONDS:
            watermark = _WAS_EMPTY  # it was stored by a clock that ran ahead, and says nothing
        pages, broke_off = self._read(self._horizon(watermark))

        batch = Batch(
            [post for page in pages for post in page.batch.posts][::-1],
            [rejection for page in pages for rejection in page.batch.rejections],
        )
        times = [moment for page in pages for moment in self._credible(page)]
        newest, gap = max(*times, watermark, _WAS_EMPTY), None
        if watermark and times and times[-1] > watermark:
            is_cut = bool(pages[-1].cursor) or len(times) >= self.whole_below
            # A listing that was empty has nothing older to reach.
            ends_early = not is_cut and watermark != _WAS_EMPTY
            if (broke_off or ends_early) and self._short_reads < _TRIES:
                self._short_reads += 1  # the next poll may get further
                return Poll(batch, watermark)
            if is_cut or (broke_off and watermark != _WAS_EMPTY):
                gap = self._gap(watermark, max(times[-_TAIL:]))
        self._short_reads = 0
        if self._began_at >= self._next_sweep:
            # The first sweep also covers the time for which nothing was running.
            self._swept_to = newest if self._swept_to or not watermark else watermark
            self._next_sweep = self._began_at + _SWEEP_SECONDS
        return Poll(batch, newest, gap)

    def _horizon(self, watermark: int) -> int | None:
        """Gives how far back to read, which now and then is further, for posts listed late."""
        if not watermark:
            return None
        if self._swept_to and self._began_at >= self._next_sweep:
            return min(self._swept_to, watermark) - self.late_seconds
        return watermark - _OVERLAP_SECONDS

    def _read(self, horizon: int | None) -> tuple[list[Page], bool]:
        """Gives the pages, and whether they broke off where more had been promised."""
        pages = self._pages
        try:
            while not pages or self._goes_on(pages, horizon):
                pages.append(self.fetch(pages[-1].cursor if pages else None))
                self._failures = 0
            broke_off = len(pages) > 1 and pages[-1].is_empty
        except OutageError:
            self._failures += 1
            if not pages or self._failures < _TRIES:
                raise  # the next poll goes on from here, so a rate limit cannot undo a catch-up
            broke_off = True
        self._pages, self._failures = [], 0
        return pages, broke_off

    def _goes_on(self, pages: list[Page], horizon: int | None) -> bool:
        if not pages[-1].cursor or (len(pages) > 1 and pages[-1].is_empty):
            return False
        if sum(len(page.times) + len(page.batch.rejections) for page in pages) >= MOST_POSTS:
            return False
        if horizon is None:
            return len(pages) < self.first_pages
        # A forum brings an old post back now and then, so one alone does not end the search.
        tail = self._credible(pages[-1])[-_TAIL:]
        return len(pages) < MOST_PAGES and max(tail, default=math.inf) >= horizon

    def _credible(self, page: Page) -> list[int]:
        """Gives the page's times, but none that is ahead, which says nothing of its place."""
        seconds = (int(moment.timestamp()) for moment in page.times)
        return [moment for moment in seconds if moment <= self._began_at]

    def _gap(self, watermark: int, reached: int) -> Gap:
        started_at = None if watermark == _WAS_EMPTY else datetime.fromtimestamp(watermark, UTC)
        ended_at = datetime.fromtimestamp(reached, UTC)
        return Gap(self.subreddit, started_at, ended_at, "the forum's list does not reach so far")
