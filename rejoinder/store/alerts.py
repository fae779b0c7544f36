"""Alerts, which follow from the comments' risk, and the outbox of those to announce."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import groupby

import sqlalchemy as sa

from rejoinder.alerts import QUIET, Alert, State, Verdict
from rejoinder.records import SUBMISSION
from rejoinder.store.database import insert, upsert
from rejoinder.store.schema import alerts, outbox, posts, taggings, verdicts, watched

_FRESH = timedelta(hours=1)  # an older comment is history, however it arrived
_OUTBOX_KEEPS = timedelta(days=7)


@dataclass(frozen=True, slots=True)
class Delivery:
    comment: str
    branch: str
    queued_at: datetime
    attempts: int


class Alerts:
    def __init__(self, connection: sa.Connection) -> None:
        self._connection = connection

    def refresh(self, branches: Collection[str], version: str, threshold: float) -> None:
        """An alert is never taken back, so that a new model cannot undo a moderator's work."""
        risky = self._connection.execute(
            sa.select(
                *posts.c["branch", "thread_id", "subreddit", "name", "created_at"], taggings.c.risk
            )
            .join_from(posts, taggings)
            .where(posts.c.branch.in_(branches), taggings.c.model_version == version)
            .where(taggings.c.risk >= threshold)
        )
        rows = []
        in_order = sorted(risky, key=lambda row: (row.branch, row.created_at, row.name))
        for branch, group in groupby(in_order, key=lambda row: row.branch):
            comments = list(group)
            latest = comments[-1]
            rows.append(
                {
                    "branch": branch,
                    "thread_id": latest.thread_id,
                    "subreddit": latest.subreddit,
                    "comment": latest.name,
                    "risk": latest.risk,
                    "risky_comments": len(comments),
                    "opened_at": comments[0].created_at,
                    "risky_at": latest.created_at,
                }
            )
        upsert(self._connection, alerts, rows)

    def move(self, moves: Mapping[str, str]) -> None:
        """A late parent joins branches. Their verdicts go with them."""
        moved = list(
            self._connection.scalars(sa.select(alerts.c.branch).where(alerts.c.branch.in_(moves)))
        )
        for old in moved:
            is_taken = self.named(moves[old]) is not None
            for table in (verdicts, outbox) if is_taken else (verdicts, outbox, alerts):
                self._connection.execute(
                    table.update().where(table.c.branch == old).values(branch=moves[old])
                )
            self._connection.execute(alerts.delete().where(alerts.c.branch == old))

    def named(self, branch: str) -> Alert | None:
        return next(iter(self._load(alerts.c.branch == branch, limit=1)), None)

    def latest(self, limit: int, since: datetime | None = None) -> list[Alert]:
        return self._load(alerts.c.risky_at >= since if since else sa.true(), limit)

    def verdicts(self, branch: str) -> list[Verdict]:
        given = verdicts.select().where(verdicts.c.branch == branch).order_by(verdicts.c.id)
        return [_verdict(row) for row in self._connection.execute(given).mappings()]

    def clock(self) -> datetime:
        """Now, or the time of the newest post in a store that has never collected live."""
        now = datetime.now(UTC)
        if self._connection.scalar(sa.select(sa.exists(watched.select()))):
            return now
        newest = sa.select(sa.func.max(posts.c.created_at)).where(posts.c.created_at <= now)
        return self._connection.scalar(newest) or now

    def announce(self, branches: Collection[str], cooldown: timedelta) -> None:
        """Queue those that are open, fresh, in a subreddit followed live, and not just sent."""
        now = datetime.now(UTC)
        is_followed = sa.func.lower(alerts.c.subreddit).in_(sa.select(watched.c.subreddit))
        is_cooling = sa.exists().where(
            outbox.c.branch == alerts.c.branch, outbox.c.queued_at > now - cooldown
        )
        news = sa.and_(
            alerts.c.branch.in_(branches),
            alerts.c.risky_at >= now - _FRESH,
            is_followed,
            ~is_cooling,
        )
        for alert in self._load(news, len(branches)):
            if alert.state(now, now) == State.OPEN:
                self._connection.execute(
                    insert(self._connection, outbox).on_conflict_do_nothing(),
                    {
                        "comment": alert.comment,
                        "branch": alert.branch,
                        "queued_at": now,
                        "attempts": 0,
                        "due_at": now,
                    },
                )

    def _load(self, condition: sa.ColumnElement[bool], limit: int) -> list[Alert]:
        own = verdicts.alias()
        last = sa.select(sa.func.max(own.c.id)).where(own.c.branch == alerts.c.branch)
        found = (
            sa.select(alerts, posts.c.title, *verdicts.c["state", "given_at", "moderator", "note"])
            .outerjoin(posts, posts.c.name == SUBMISSION + alerts.c.thread_id)
            .outerjoin(verdicts, verdicts.c.id == last.correlate(alerts).scalar_subquery())
            .where(condition)
            .order_by(alerts.c.risky_at.desc())
            .limit(limit)
        )
        return [
            Alert(
                **{column.name: row[column.name] for column in alerts.c},
                title=row["title"],
                verdict=_verdict(row) if row["state"] else None,
            )
            for row in self._connection.execute(found).mappings()
        ]


def _verdict(row: sa.RowMapping) -> Verdict:
    return Verdict(State(row["state"]), row["given_at"], row["moderator"], row["note"])


class Outbox:
    """It holds ids. A message is written when it is sent, so a deleted text is never in it."""

    def __init__(self, connection: sa.Connection) -> None:
        self._connection = connection

    def take(self, lease: timedelta) -> Delivery | None:
        """The next that is due. Nobody else takes it until the lease ends."""
        now = datetime.now(UTC)
        due = sa.select(*outbox.c["comment", "branch", "queued_at", "attempts"]).where(
            outbox.c.due_at <= now
        )
        row = self._connection.execute(
            due.order_by(outbox.c.due_at).limit(1).with_for_update(skip_locked=True)
        ).first()
        if row is None:
            return None
        taken = outbox.update().where(outbox.c.comment == row.comment)
        self._connection.execute(taken.values(due_at=now + lease, attempts=row.attempts + 1))
        return Delivery(*row)

    def settle(
        self, delivery: Delivery, problem: str | None, wait: timedelta = timedelta()
    ) -> None:
        """A problem is tried again after `wait`, for as long as the alert would be open."""
        now = datetime.now(UTC)
        again = now + wait if problem and now + wait < delivery.queued_at + QUIET else None
        settled = outbox.update().where(outbox.c.comment == delivery.comment)
        self._connection.execute(settled.values(due_at=again, problem=problem))
        self._connection.execute(outbox.delete().where(outbox.c.queued_at < now - _OUTBOX_KEEPS))
