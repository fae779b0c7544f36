"""The alerts to announce. It holds ids: a message is written when it is sent."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import sqlalchemy as sa

from rejoinder.domain.alerts import QUIET, State
from rejoinder.store.alerts import Alerts
from rejoinder.store.database import insert
from rejoinder.store.schema import outbox, watched

_FRESH = timedelta(hours=1)  # an older comment is history, however it arrived
_OUTBOX_KEEPS = timedelta(days=7)
_MOST_FRESH_ALERTS = 1000


@dataclass(frozen=True, slots=True)
class Delivery:
    comment: str
    branch: str
    queued_at: datetime
    attempts: int


class Outbox:
    def __init__(self, connection: sa.Connection) -> None:
        self._connection = connection

    def fill(self, cooldown: timedelta) -> None:
        """Queue the alerts that are open, fresh, in a followed subreddit, and not just sent."""
        now = datetime.now(UTC)
        if not (fresh := Alerts(self._connection).latest(_MOST_FRESH_ALERTS, now - _FRESH)):
            return
        followed = set(self._connection.scalars(sa.select(watched.c.subreddit)))
        latest = sa.select(outbox.c.branch, sa.func.max(outbox.c.queued_at)).group_by(
            outbox.c.branch
        )
        queued = dict(self._connection.execute(latest).all())
        rows = [
            {
                "comment": a.comment,
                "branch": a.branch,
                "queued_at": now,
                "attempts": 0,
                "due_at": now,
            }
            for a in fresh
            if a.subreddit.lower() in followed
            and a.state(now, now) == State.OPEN
            and (a.branch not in queued or a.news_at >= queued[a.branch] + cooldown)
        ]
        if rows:
            self._connection.execute(
                insert(self._connection, outbox).on_conflict_do_nothing(), rows
            )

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
