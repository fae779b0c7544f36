"""What tells a quiet subreddit from a broken collector."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime, timedelta

import sqlalchemy as sa

from rejoinder.domain.post import ANY_SUBREDDIT, REDDIT, Gap
from rejoinder.store import schema
from rejoinder.store.bulk import upsert
from rejoinder.store.queue import is_orphan
from rejoinder.store.schema import outbox, posts
from rejoinder.store.versions import ACTIVE_VERSION

_WORKER_SILENCE = timedelta(minutes=1)


@dataclass(frozen=True, slots=True)
class Watch:
    subreddit: str
    polled_at: datetime | None  # when its forum last answered a poll
    problem: str | None


@dataclass(frozen=True, slots=True)
class Heartbeat:
    name: str
    seen_at: datetime
    latency_p95: float | None  # seconds from arrival to tags, over its latest comments
    problem: str | None


@dataclass(frozen=True, slots=True)
class SubredditStatus:
    subreddit: str
    tagged: int
    last_comment_at: datetime | None
    polled_at: datetime | None
    problem: str | None
    tried_at: datetime | None  # when a collector last claimed it; None where it is not followed


@dataclass(frozen=True, slots=True)
class RecheckBacklog:
    """The posts of one site that are due to be checked for edits and deletion."""

    site: str
    posts: int
    due_since: datetime


@dataclass(frozen=True, slots=True)
class Status:
    model_version: str | None
    subreddits: list[SubredditStatus]
    workers: list[Heartbeat]
    due: int
    waiting_orphans: int
    lookups_due: int
    rejected: int
    gaps: list[Gap]
    unsent_alerts: int
    webhook_problem: str | None  # of a message still unsent, or else of the latest
    rechecks: list[RecheckBacklog] = field(default_factory=list)


def followed_as(subreddit: str) -> list[str]:
    """The names in `watched` that cover a community, the nearest first: its own, and its site's."""
    name = subreddit.lower().removesuffix(f"@{REDDIT}")
    _, is_qualified, site = name.rpartition("@")
    return [name, site] if is_qualified or "." in name else [name, "all", REDDIT]


class Health:
    def __init__(self, connection: sa.Connection) -> None:
        self._connection = connection

    def note_gaps(self, gaps: Iterable[Gap]) -> None:
        upsert(self._connection, schema.gaps, [asdict(gap) for gap in gaps])

    def note_watches(self, watches: Iterable[Watch]) -> None:
        tried = {"tried_at": datetime.now(UTC)}
        upsert(self._connection, schema.watched, [asdict(watch) | tried for watch in watches])

    def follow(self, subreddits: Iterable[str]) -> None:
        rows = [{"subreddit": name, "tried_at": datetime.now(UTC)} for name in subreddits]
        upsert(self._connection, schema.watched, rows)

    def followed(self) -> set[str]:
        return set(self._connection.scalars(sa.select(schema.watched.c.subreddit)))

    def unfollow_silent(self, since: datetime) -> None:
        """Marks as no longer followed what no collector has claimed since then."""
        silent = schema.watched.update().where(schema.watched.c.tried_at < since)
        self._connection.execute(silent.values(tried_at=None, problem=None))

    def note_heartbeat(self, heartbeat: Heartbeat) -> None:
        upsert(self._connection, schema.workers, [asdict(heartbeat)])
        long_gone = schema.workers.c.seen_at < heartbeat.seen_at - timedelta(days=1)
        self._connection.execute(schema.workers.delete().where(long_gone))

    def gaps(self, subreddit: str | None = None) -> list[Gap]:
        found = schema.gaps.select().order_by(schema.gaps.c.ended_at)
        if subreddit:
            covering = [*followed_as(subreddit), ANY_SUBREDDIT]
            found = found.where(schema.gaps.c.subreddit.in_(covering))
        return [Gap(**row) for row in self._connection.execute(found).mappings()]

    def status(self) -> Status:
        now = datetime.now(UTC)
        alive = schema.workers.select().where(schema.workers.c.seen_at > now - _WORKER_SILENCE)
        tried = sa.select(outbox.c.problem).where(outbox.c.attempts > 0)
        tried = tried.order_by(outbox.c.due_at.is_(None), outbox.c.queued_at.desc())
        return Status(
            model_version=self._connection.scalar(ACTIVE_VERSION),
            subreddits=self._subreddits(),
            workers=[Heartbeat(**row) for row in self._connection.execute(alive).mappings()],
            due=self._count(posts, sa.and_(schema.IS_DUE)),
            waiting_orphans=self._count(posts, is_orphan(now)),
            lookups_due=self._count(schema.lookups, schema.lookups.c.due_at <= now),
            rejected=self._count(schema.rejected),
            gaps=self.gaps(),
            unsent_alerts=self._count(outbox, outbox.c.due_at.is_not(None)),
            webhook_problem=self._connection.scalar(tried.limit(1)),
            rechecks=self._rechecks(now),
        )

    def untried_alerts(self) -> int:
        """How many messages for the webhook have been neither sent nor refused."""
        return self._count(outbox, outbox.c.due_at.is_not(None), outbox.c.problem.is_(None))

    def _rechecks(self, now: datetime) -> list[RecheckBacklog]:
        site, is_missing, due_at = schema.lookups.c["site", "is_missing", "due_at"]
        due = sa.select(site, sa.func.count(), sa.func.min(due_at)).where(
            ~is_missing, due_at <= now
        )
        rows = self._connection.execute(due.group_by(site).order_by(site))
        return [RecheckBacklog(*row) for row in rows]

    def _subreddits(self) -> list[SubredditStatus]:
        totals = schema.subreddit_totals
        last_comment = (
            sa.select(posts.c.created_at)
            .where(posts.c.subreddit == totals.c.subreddit, posts.c.parent.is_not(None))
            .order_by(posts.c.created_at.desc())
            .limit(1)
            .scalar_subquery()
        )
        tagged = self._connection.execute(
            sa.select(totals.c.subreddit, totals.c.comments, last_comment).where(
                totals.c.model_version == ACTIVE_VERSION.scalar_subquery()
            )
        ).all()
        rows = self._connection.execute(schema.watched.select())
        watches = {row.subreddit: (row.polled_at, row.problem, row.tried_at) for row in rows}
        silent = watches.keys() - {name.lower() for name, *_ in tagged}
        found = []
        for name, count, last in [*tagged, *((name, 0, None) for name in silent)]:
            covering = (watches[each] for each in followed_as(name) if each in watches)
            watch = next(covering, (None, None, None))
            found.append(SubredditStatus(name, int(count), last, *watch))
        return sorted(found, key=lambda status: status.subreddit.lower())

    def _count(self, table: sa.Table, *conditions: sa.ColumnElement[bool]) -> int:
        counted = sa.select(sa.func.count()).select_from(table).where(*conditions)
        return self._connection.execute(counted).scalar_one()
