"""The alerts to announce. It holds ids: a message is written when it is sent."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import sqlalchemy as sa

from rejoinder.domain.alerts import QUIET, Alert, State, gravity, one_for_each_branch
from rejoinder.store.alerts import Alerts
from rejoinder.store.bulk import among, upsert
from rejoinder.store.health import followed_as
from rejoinder.store.schema import outbox, watched

_FRESH = timedelta(hours=1)  # an older comment is history, however it arrived
_OUTBOX_KEEPS = timedelta(days=7)
_MOST_FRESH_ALERTS = 1000

_QUEUED = sa.select(*outbox.c["branch", "gravity", "queued_at"]).where(
    among(outbox.c.branch, "branches")
)


@dataclass(frozen=True, slots=True)
class Delivery:
    comment: str
    gravity: int
    branch: str
    queued_at: datetime
    attempts: int


class Outbox:
    def __init__(self, connection: sa.Connection) -> None:
        self._connection = connection

    def fill(self, cooldown: timedelta) -> None:
        """Queue the alerts that are open, fresh, in a followed subreddit, and not just sent."""
        now, alerts = datetime.now(UTC), Alerts(self._connection)
        if not (branches := {a.branch for a in alerts.latest(_MOST_FRESH_ALERTS, now - _FRESH)}):
            return
        followed = set(self._connection.scalars(sa.select(watched.c.subreddit)))
        queued = defaultdict(list)
        for branch, *message in self._connection.execute(_QUEUED, {"branches": branches}):
            queued[branch].append(message)
        rows = [
            {
                "comment": a.comment,
                "gravity": gravity(a.abuse),
                "branch": a.branch,
                "queued_at": now,
                "attempts": 0,
                "due_at": now,
            }
            for a in one_for_each_branch(alerts.of_branches(branches), now, now)
            if followed.intersection(followed_as(a.subreddit))
            and a.flagged_at >= now - _FRESH
            and a.state(now, now) == State.OPEN
            and not any(_is_told(a, cooldown, *message) for message in queued[a.branch])
        ]
        upsert(self._connection, outbox, rows, "ignore")

    def take(self, lease: timedelta) -> Delivery | None:
        """Take the next message that is due. Nobody else takes it until the lease ends."""
        now = datetime.now(UTC)
        due = sa.select(*outbox.c["comment", "gravity", "branch", "queued_at", "attempts"])
        first = due.where(outbox.c.due_at <= now).order_by(outbox.c.gravity.desc(), outbox.c.due_at)
        row = self._connection.execute(first.limit(1).with_for_update(skip_locked=True)).first()
        if row is None:
            return None
        self._update(delivery := Delivery(*row), due_at=now + lease, attempts=row.attempts + 1)
        return delivery

    def settle(self, delivery: Delivery, problem: str | None, wait: timedelta | None) -> None:
        """With a `wait` it is tried again after that, for as long as the alert would be open."""
        now = datetime.now(UTC)
        again = None if wait is None or now + wait >= delivery.queued_at + QUIET else now + wait
        self._update(delivery, due_at=again, problem=problem)
        self._connection.execute(outbox.delete().where(outbox.c.queued_at < now - _OUTBOX_KEEPS))

    def _update(self, delivery: Delivery, **values: object) -> None:
        own = outbox.update().filter_by(comment=delivery.comment, gravity=delivery.gravity)
        self._connection.execute(own.values(values))


def _is_told(alert: Alert, cooldown: timedelta, its_gravity: int, queued_at: datetime) -> bool:
    """Whether an earlier message about its branch still speaks for this alert."""
    verdict = alert.verdict
    has_resumed = alert.abuse and verdict and verdict.given_at >= queued_at and not alert.is_seen
    is_recent = alert.news_at < queued_at + cooldown
    return is_recent and its_gravity >= gravity(alert.abuse) and not has_resumed
