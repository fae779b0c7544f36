"""Follows subreddits, and fetches what the workers ask for."""

import logging
import re
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from cachetools import LRUCache

from rejoinder.domain.post import Checkpoint, Gap, Post, Rejection
from rejoinder.errors import OutageError, RejoinderError
from rejoinder.store.health import Watch
from rejoinder.store.writer import Store
from rejoinder_stream.outages import wait_out
from rejoinder_stream.sources.live.listings import COMMENTS, SUBMISSIONS, Listing
from rejoinder_stream.sources.live.reddit import PAGE_SIZE, Reddit, UnavailableSubredditError

# Returns once the posts are safe, in Kafka or in the store.
Deliver = Callable[[Sequence[Post], Sequence[Rejection]], None]

_SUBREDDIT = re.compile(r"[a-z0-9_][a-z0-9_.-]{1,30}")
_UNAVAILABLE_SECONDS = 600
_LONGEST_BACKOFF_SECONDS = 60
_IDLE_SECONDS = 0.2

log = logging.getLogger(__name__)


class Ingestor:
    def __init__(
        self,
        subreddits: Sequence[str],
        reddit: Reddit,
        store: Store,
        deliver: Deliver,
        poll_seconds: float,
    ) -> None:
        self._reddit = reddit
        self._store = store
        self._deliver = deliver
        self._poll_seconds = poll_seconds
        self._listings = [Listing(s, kind) for s in subreddits for kind in (SUBMISSIONS, COMMENTS)]
        self._watches = {name: Watch(name, None, None) for name in subreddits}
        self._never_read = set(subreddits)
        self._unavailable: set[str] = set()
        # Only spares the workers repeats: nothing depends on it.
        self._delivered: LRUCache[int, bool] = LRUCache(
            max(20_000, 2 * PAGE_SIZE * len(self._listings))
        )
        self._next_lookup = 0.0
        # Polling goes on while the store is down, and these are written when it is back.
        self._unsaved: dict[str, Listing] = {}
        self._unsaved_gaps: list[Gap] = []
        self._next_save = 0.0
        wait_out(self._load_watermarks)

    def run(self, between: Callable[[], None] = lambda: None) -> None:
        while True:
            if not self.step():
                time.sleep(_IDLE_SECONDS)
            between()

    def step(self) -> bool:
        """Poll the most urgent listing, and look up what is due. False if it did neither."""
        now = time.monotonic()
        ready = [listing for listing in self._listings if listing.not_before <= now]
        if ready:
            self._poll(max(ready, key=lambda listing: listing.urgency(now)))
        self._save()
        if self._unavailable == self._never_read == self._watches.keys():
            raise RejoinderError("None of the subreddits can be read. Give others.")
        looks_up = self._next_lookup <= now
        if looks_up:
            self._look_up()
        return bool(ready) or looks_up

    def _poll(self, listing: Listing) -> None:
        self._unsaved[listing.checkpoint] = listing
        try:
            if not _SUBREDDIT.fullmatch(listing.subreddit):
                raise UnavailableSubredditError("is not a subreddit's name: check its spelling")
            haul = listing.read(self._reddit)
        except UnavailableSubredditError as error:
            self._unavailable.add(listing.subreddit)
            for each in self._listings:
                if each.subreddit == listing.subreddit:
                    each.not_before = time.monotonic() + _UNAVAILABLE_SECONDS
            self._note_problem(listing, f"r/{listing.subreddit} {error}.", _UNAVAILABLE_SECONDS)
            return
        except OutageError as error:
            listing.failures += 1
            pause = min(2 ** (listing.failures - 1), _LONGEST_BACKOFF_SECONDS)
            self._note_problem(listing, f"r/{listing.subreddit}: {error}", pause)
            return

        fresh = [post for post in haul.posts if _revision_key(post) not in self._delivered]
        self._send(fresh, haul.rejections)
        # Only now may the watermark move.
        now = time.monotonic()
        listing.rate = (listing.rate + len(fresh) / max(now - listing.polled_at, 1)) / 2
        listing.watermark, listing.failures = haul.watermark, 0
        listing.polled_at, listing.not_before = now, now + self._poll_seconds
        self._never_read.discard(listing.subreddit)
        self._unavailable.discard(listing.subreddit)
        if listing.kind == COMMENTS:
            self._watches[listing.subreddit] = Watch(listing.subreddit, datetime.now(UTC), None)
        if gap := haul.gap:
            log.warning(
                "r/%s has a gap from %s to %s: %s.",
                gap.subreddit,
                gap.started_at,
                gap.ended_at,
                gap.cause,
            )
            self._unsaved_gaps.append(gap)

    def _note_problem(self, listing: Listing, problem: str, pause: float) -> None:
        log.warning("%s Trying it again in %d s.", problem, pause)
        listing.not_before = time.monotonic() + pause
        self._watches[listing.subreddit] = replace(
            self._watches[listing.subreddit], problem=problem
        )

    def _look_up(self) -> None:
        asked_at = datetime.now(UTC)
        names: list[str] = []
        try:
            with self._store.transaction() as transaction:
                names = transaction.lookups.due(asked_at, PAGE_SIZE)
            if names:
                page = self._reddit.look_up(names)
                self._send(page.posts, page.rejections)
                with self._store.transaction() as transaction:
                    transaction.lookups.drop(names, due_by=asked_at)
        except OutageError as error:
            log.warning("%s Lookups wait.", error)
            names = []
        # A full request means that more are due. Otherwise let them gather.
        self._next_lookup = time.monotonic() + self._poll_seconds * (len(names) < PAGE_SIZE)

    def _send(self, posts: Sequence[Post], rejections: Sequence[Rejection]) -> None:
        if posts or rejections:
            wait_out(lambda: self._deliver(posts, rejections))
        self._delivered.update(dict.fromkeys(map(_revision_key, posts), True))

    def _load_watermarks(self) -> None:
        with self._store.transaction() as transaction:
            transaction.health.follow(self._watches)
            positions = transaction.checkpoints.positions(
                [each.checkpoint for each in self._listings]
            )
        for listing in self._listings:
            listing.watermark = positions[listing.checkpoint]

    def _save(self) -> None:
        if not self._unsaved or time.monotonic() < self._next_save:
            return
        listings = self._unsaved.values()
        try:
            with self._store.transaction() as transaction:
                transaction.checkpoints.move(
                    Checkpoint(each.checkpoint, each.watermark) for each in listings
                )
                transaction.health.note_watches(
                    {self._watches[each.subreddit] for each in listings}
                )
                transaction.health.note_gaps(self._unsaved_gaps)
        except OutageError as error:
            log.warning("%s Polling goes on.", error)
            self._next_save = time.monotonic() + self._poll_seconds
        else:
            self._unsaved, self._unsaved_gaps = {}, []


def _revision_key(post: Post) -> int:
    return hash(replace(post, retrieved_at=0))
