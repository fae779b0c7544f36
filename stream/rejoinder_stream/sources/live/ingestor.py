"""Follows one site: polls its feeds, fetches what is missing, and checks what it has collected."""

import logging
import math
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from cachetools import LRUCache

from rejoinder.domain.post import Checkpoint, Gap, Post, Rejection
from rejoinder.errors import OutageError
from rejoinder.settings import Settings
from rejoinder.store.health import Watch
from rejoinder.store.lookups import Lookup
from rejoinder.store.writer import Store
from rejoinder_stream.sources.live.addresses import Address
from rejoinder_stream.sources.live.clock import Clock
from rejoinder_stream.sources.live.copies import as_removed, as_revision, as_revisions, content_of
from rejoinder_stream.sources.live.lookups import Schedule, context_of
from rejoinder_stream.sources.live.protocol import Batch, Feed, LiveSource, UnavailableError

# Returns once the posts are safe, in Kafka or in the store.
Deliver = Callable[[Sequence[Post], Sequence[Rejection]], None]

_LONGEST_OUTAGE_PAUSE, _LONGEST_REFUSAL_PAUSE = 60, 600  # seconds
_REFUSALS_BELIEVED = 3
_MOST_POLLS_BEFORE_A_RECHECK = 4
_QUIET_RATE = 0.001  # posts a second
_CLOCK_SKEW = timedelta(minutes=5)

log = logging.getLogger(__name__)


@dataclass(slots=True, eq=False)
class Follower:
    """How one feed is doing. Until its address has been opened, it stands for all of that."""

    address: Address
    feed: Feed | None = None
    watermark: int = 0
    polled_at: float = -math.inf  # monotonic, as is `not_before`
    not_before: float = -math.inf
    rate: float = 0.0
    answered_at: datetime | None = None
    failures: int = 0
    refusals: int = 0
    problem: str | None = None

    def urgency(self, now: float) -> float:
        """Scores its need of a poll. The root of its rate gives the least mean delay."""
        # One that fails counts as just polled, or it would be ahead of all others for ever.
        since = max(self.polled_at, self.not_before) if self.failures else self.polled_at
        return (now - since) * math.sqrt(self.rate + _QUIET_RATE)


@dataclass(slots=True)
class _Unsaved:
    """Polling goes on while the store is down, and this is written when it is back."""

    followers: set[Follower] = field(default_factory=set)
    gaps: list[Gap] = field(default_factory=list)
    lookups: dict[str, Lookup | None] = field(default_factory=dict)  # None ends a post's lookups
    needed: set[str] = field(default_factory=set)


class Ingestor:
    """Takes one `step` at a time, and keeps in the store all that a restart needs."""

    def __init__(
        self,
        source: LiveSource,
        addresses: Sequence[Address],
        store: Store,
        deliver: Deliver,
        settings: Settings,
        clock: Clock,
    ) -> None:
        self.has_ended = False
        self._source = source
        self._store = store
        self._deliver = deliver
        self._clock = clock
        self._poll_seconds = settings.poll_seconds
        self._schedule = Schedule(source.site.name, settings.recheck_minutes)
        self._followers = [Follower(address) for address in addresses]
        # What each post said when it was last listed. Nothing but the sparing of repeats needs it.
        self._listed: LRUCache[str | Rejection, int] = LRUCache(20_000 + 400 * len(addresses))
        self._unsaved = _Unsaved()
        self._next_save = self._next_lookup = -math.inf
        self._polls_since_lookup = 0

    @property
    def refusals(self) -> list[str]:
        """Why no address here has ever been read. Empty while any has been, or still may be."""
        followers = self._followers
        if any(each.answered_at or each.refusals < _REFUSALS_BELIEVED for each in followers):
            return []
        return list(dict.fromkeys(str(each.problem) for each in followers))

    def step(self) -> bool:
        """Polls the most urgent feed, and makes a lookup. Returns whether it did either."""
        now = self._clock.monotonic()
        ready = [each for each in self._followers if each.not_before <= now]
        if ready:
            self._visit(max(ready, key=lambda follower: follower.urgency(now)))
            self._polls_since_lookup += 1
        # Rechecks take the requests that polling leaves, and a small share when it leaves none.
        is_spare = not ready or self._polls_since_lookup >= _MOST_POLLS_BEFORE_A_RECHECK
        has_looked_up = self._save() and self._look_up(is_spare)
        self._save()
        return bool(ready) or has_looked_up

    def _visit(self, follower: Follower) -> None:
        try:
            if follower.feed:
                self._poll(follower, follower.feed)
            else:
                self._open(follower)
        except OutageError as error:
            is_refusal = isinstance(error, UnavailableError)
            longest = _LONGEST_REFUSAL_PAUSE if is_refusal else _LONGEST_OUTAGE_PAUSE
            pause = min(2 ** min(follower.failures, 10), longest)
            problem = _describe(follower.address, error)
            if problem not in {each.problem for each in self._followers}:
                log.warning("%s It will be tried again.", problem)
            follower.problem, follower.not_before = problem, self._clock.monotonic() + pause
            follower.failures += 1
            follower.refusals = follower.refusals + 1 if is_refusal else 0
            self._unsaved.followers.add(follower)

    def _open(self, follower: Follower) -> None:
        feeds = self._source.feeds(follower.address)
        with self._store.transaction() as transaction:
            transaction.health.follow([follower.address.subreddit])
            watermarks = transaction.checkpoints.positions([feed.key for feed in feeds])
        self._followers.remove(follower)
        self._followers += [Follower(follower.address, f, watermarks[f.key]) for f in feeds]

    def _poll(self, follower: Follower, feed: Feed) -> None:
        poll = feed.poll(follower.watermark)
        news = self._send_news(poll.batch)
        # Only now may the watermark move.
        now = self._clock.monotonic()
        follower.watermark, follower.answered_at = poll.watermark, self._clock.now()
        follower.rate = (follower.rate + news / max(now - follower.polled_at, 1)) / 2
        follower.polled_at, follower.failures, follower.refusals = now, 0, 0
        follower.not_before = now if poll.has_more else now + self._poll_seconds
        if follower.problem:
            log.info("%s can be read again.", follower.address)
        follower.problem, self.has_ended = None, poll.is_last
        self._unsaved.followers.add(follower)
        if gap := poll.gap:
            since = gap.started_at or "some time"
            log.warning(
                "%s has a gap from %s to %s: %s.", follower.address, since, gap.ended_at, gap.cause
            )
            self._unsaved.gaps.append(gap)

    def _send_news(self, batch: Batch) -> int:
        """Delivers what has changed since it was last listed, and returns how many posts that is.

        Lookups are not remembered here, so a listing that is a minute old cannot undo a removal.
        """
        news, latest = [], dict[str, int]()
        for post in batch.posts:
            content = hash((post.thread_id, *content_of(post)))
            if content != latest.get(post.name, self._listed.get(post.name)):
                news.append(post)
                latest[post.name] = content
        rejections = [each for each in batch.rejections if not self._listed.get(each)]
        self._send(Batch(as_revisions(news, self._stored(latest)), rejections, batch.pending))
        self._listed.update(latest.items())
        self._listed.update(dict.fromkeys(rejections, 1))
        return len(news)

    def _stored(self, names: Collection[str]) -> dict[str, Post]:
        """Gives the stored copies of these posts, or none while the store is down."""
        if names and self._clock.monotonic() >= self._next_save:
            with suppress(OutageError), self._store.transaction() as transaction:
                return {name: each.post for name, each in transaction.posts.named(names).items()}
        return {}

    def _send(self, batch: Batch) -> None:
        now = self._clock.now()
        # A post that is dated ahead would stand in the future of every chart, and go unchecked.
        posts = [
            replace(post, created_at=now) if post.created_at > now + _CLOCK_SKEW else post
            for post in batch.posts
        ]
        for each in batch.rejections:
            place = f"{each.source}, line {each.position}" if each.position else each.source
            log.warning("%s was rejected: %s.", place, each.cause)
        if posts or batch.rejections:
            self._deliver(posts, batch.rejections)
        if self._source.lookup_size:
            self._unsaved.lookups |= {p.name: self._schedule.recheck(p, now) for p in posts}
            self._unsaved.needed.update(context_of(posts), batch.pending)

    def _look_up(self, is_spare: bool) -> bool:
        size, now = self._source.lookup_size, self._clock.now()
        is_down = all(each.failures and not each.refusals for each in self._followers)
        if not size or is_down or self._clock.monotonic() < self._next_lookup:
            return False
        due: list[Lookup] = []
        try:
            with self._store.transaction() as transaction:
                due = transaction.lookups.due(self._source.site.name, now, size)
                stored = transaction.posts.named([lookup.name for lookup in due])
            if due and not (is_spare or due[0].is_missing):
                return False
            self._polls_since_lookup = 0
            self._fetch(due, {name: each.post for name, each in stored.items()}, now)
        except OutageError as error:
            log.warning("%s Lookups wait.", _describe(self._source.site.name, error))
            due = []
        # A full request means that more are due. Otherwise let them gather.
        self._next_lookup = self._clock.monotonic() + self._poll_seconds * (len(due) < size)
        return bool(due)

    def _fetch(self, due: Sequence[Lookup], stored: dict[str, Post], now: datetime) -> None:
        # 1. Leave out what has arrived since it was missed, and what has been deleted or purged.
        asked = []
        for lookup in due:
            known = stored.get(lookup.name)
            if known and (lookup.is_missing or not self._schedule.recheck(known, now)):
                self._unsaved.lookups[lookup.name] = None
            else:
                asked.append(lookup)
        # 2. Ask. Whatever comes of that, each post has its next lookup.
        batch = None
        try:
            batch = self._source.look_up({each.name: stored.get(each.name) for each in asked})
        finally:
            for each in asked:
                retry = self._schedule.retry(each, stored.get(each.name), now, batch is not None)
                self._unsaved.lookups[each.name] = retry
        # 3. A site that refuses everything, as after a key is revoked, has not removed every post.
        posts = [as_revision(p, stored[p.name]) if p.name in stored else p for p in batch.posts]
        if any(each.answered_at and not each.problem for each in self._followers):
            posts += [as_removed(stored[name], now) for name in batch.gone if name in stored]
        # 4. Deliver what has changed.
        changed = []
        for post in posts:
            if post.name in stored and content_of(post) == content_of(stored[post.name]):
                self._unsaved.lookups[post.name] = self._schedule.recheck(post, now)
            else:
                changed.append(post)
        self._send(Batch(changed, batch.rejections))

    def _save(self) -> bool:
        """Writes down where things stand, and returns whether the store is up to date."""
        unsaved = self._unsaved
        if unsaved == _Unsaved():
            return True
        if self._clock.monotonic() < self._next_save:
            return False
        subreddits = {each.address.subreddit for each in unsaved.followers}
        try:
            with self._store.transaction() as transaction:
                transaction.checkpoints.move(
                    Checkpoint(each.feed.key, each.watermark)
                    for each in unsaved.followers
                    if each.feed
                )
                transaction.health.note_watches(map(self._watch, subreddits))
                transaction.health.note_gaps(unsaved.gaps)
                transaction.lookups.replace(unsaved.lookups)
                missing = transaction.posts.absent(unsaved.needed - unsaved.lookups.keys())
                transaction.lookups.add(self._schedule.missing(missing, self._clock.now()))
        except OutageError as error:
            log.warning("%s Polling goes on.", error)
            self._next_save = self._clock.monotonic() + self._poll_seconds
            return False
        self._unsaved = _Unsaved()
        return True

    def _watch(self, subreddit: str) -> Watch:
        own = [each for each in self._followers if each.address.subreddit == subreddit]
        answers = (each.answered_at for each in own if each.answered_at)
        problems = (each.problem for each in own if each.problem)
        return Watch(subreddit, max(answers, default=None), next(problems, None))


def _describe(subject: object, error: OutageError) -> str:
    return f"{subject} {error}." if isinstance(error, UnavailableError) else f"{subject}: {error}"
