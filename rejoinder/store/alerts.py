"""Alerts, which follow from the comments' risk."""

from collections.abc import Collection, Mapping
from dataclasses import asdict
from datetime import UTC, datetime
from itertools import groupby
from typing import Any

import sqlalchemy as sa

from rejoinder.domain.alerts import NEEDS_A_LOOK, Alert, State, Verdict
from rejoinder.domain.post import SUBMISSION
from rejoinder.store.bulk import among, upsert
from rejoinder.store.schema import alerts, outbox, posts, taggings, verdicts, watched

_JOINED = "It was joined by a branch that was marked otherwise."

_RISKY = (
    sa.select(*posts.c["branch", "thread_id", "subreddit", "name", "created_at"], taggings.c.risk)
    .join_from(posts, taggings)
    .where(among(posts.c.branch, "branches") | among(posts.c.name, "names"))
    .where(taggings.c.model_version == sa.bindparam("version"))
    .where(taggings.c.risk >= sa.bindparam("threshold"))
)
_verdicts = verdicts.alias()
_last_verdict = sa.select(sa.func.max(_verdicts.c.id)).where(_verdicts.c.branch == alerts.c.branch)
_ALERTS = (
    sa.select(
        alerts, posts.c.title, *verdicts.c["state", "given_at", "seen_until", "moderator", "note"]
    )
    .outerjoin(posts, posts.c.name == SUBMISSION + alerts.c.thread_id)
    .outerjoin(verdicts, verdicts.c.id == _last_verdict.correlate(alerts).scalar_subquery())
    .order_by(alerts.c.risky_at.desc())
)


class Alerts:
    def __init__(self, connection: sa.Connection) -> None:
        self._connection = connection

    def refresh(
        self,
        changed: Collection[str],
        added: Mapping[str, str],
        news: Collection[str],
        version: str,
        threshold: float,
    ) -> None:
        """Bring alerts into line with their branches' comments, of which `news` are new.

        `changed` branches are counted anew. `added` has the branch of each further risky comment.
        Another model's alert is renewed and never taken back, so a retag undoes nobody's work.
        """
        branches = {*changed, *added.values()}
        stored = {a.branch: a for a in self._load(alerts.c.branch.in_(branches), len(branches))}
        # To read a long branch again for each comment would cost the square of its length.
        current = (b for b, a in stored.items() if a.model_version == version and not a.verdict)
        growing = {branch for branch in current if branch not in changed}
        found = self._connection.execute(
            _RISKY,
            {
                "branches": branches - growing,
                "names": [name for name, branch in added.items() if branch in growing],
                "version": version,
                "threshold": threshold,
            },
        )
        in_order = sorted(found, key=lambda row: (row.branch, row.created_at, row.name))
        risky = {branch: list(rows) for branch, rows in groupby(in_order, lambda row: row.branch)}

        rows = []
        for branch, comments in risky.items():
            latest, old = comments[-1], stored.get(branch)
            if old and old.model_version != version and old.risky_at > latest.created_at:
                continue
            written = [comment.created_at for comment in comments if comment.name in news]
            row = {
                "branch": branch,
                "thread_id": latest.thread_id,
                "subreddit": latest.subreddit,
                "comment": latest.name,
                "risk": latest.risk,
                "risky_comments": len(comments),
                "opened_at": comments[0].created_at,
                "risky_at": latest.created_at,
                "news_at": max([*written, old.news_at if old else latest.created_at]),
                "model_version": version,
            }
            rows.append(_added_to(stored[branch], row) if branch in growing else row)
        upsert(self._connection, alerts, rows)
        # An edit or a late parent has calmed them.
        calm = [
            b
            for b, a in stored.items()
            if b not in risky and a.model_version == version and not a.verdict
        ]
        if calm:
            self._connection.execute(alerts.delete().where(alerts.c.branch.in_(calm)))

    def move(self, moves: Mapping[str, str]) -> None:
        """A late parent joins branches. Their verdicts go with them."""
        for old in self._load(alerts.c.branch.in_(moves), len(moves)):
            joined = self.named(branch := moves[old.branch])
            for table in (verdicts, outbox) if joined else (verdicts, outbox, alerts):
                moved = table.update().where(table.c.branch == old.branch)
                self._connection.execute(moved.values(branch=branch))
            self._connection.execute(alerts.delete().where(alerts.c.branch == old.branch))
            states = {a.verdict.state if a.verdict else State.OPEN for a in (old, joined or old)}
            if len(states) > 1 and not states <= set(NEEDS_A_LOOK):
                reopened = Verdict(State.OPEN, datetime.now(UTC), old.news_at, "", _JOINED)
                self._connection.execute(verdicts.insert(), asdict(reopened) | {"branch": branch})

    def named(self, branch: str) -> Alert | None:
        return next(iter(self._load(alerts.c.branch == branch, limit=1)), None)

    def latest(self, limit: int | None, since: datetime | None = None) -> list[Alert]:
        return self._load(alerts.c.risky_at >= since if since else sa.true(), limit)

    def verdicts(self, branch: str) -> list[Verdict]:
        given = verdicts.select().where(verdicts.c.branch == branch).order_by(verdicts.c.id)
        return [_verdict(row) for row in self._connection.execute(given).mappings()]

    def clock(self) -> datetime:
        """Now, or the time of the newest comment in a store that has never collected live."""
        now = datetime.now(UTC)
        if self._connection.scalar(sa.select(sa.exists(watched.select()))):
            return now
        written = posts.c.created_at
        newest = (
            sa.select(written)
            .where(written <= now, posts.c.parent.is_not(None))
            .order_by(written.desc())
            .limit(1)
        )
        return self._connection.scalar(newest) or now

    def _load(self, condition: sa.ColumnElement[bool], limit: int | None) -> list[Alert]:
        found = _ALERTS.where(condition).limit(limit)
        return [
            Alert(
                **{column.name: row[column.name] for column in alerts.c},
                title=row["title"],
                verdict=_verdict(row) if row["state"] else None,
            )
            for row in self._connection.execute(found).mappings()
        ]


def _added_to(old: Alert, row: dict[str, Any]) -> dict[str, Any]:
    if (old.risky_at, old.comment) > (row["risky_at"], row["comment"]):
        row = row | {"comment": old.comment, "risk": old.risk, "risky_at": old.risky_at}
    return row | {
        "risky_comments": old.risky_comments + row["risky_comments"],
        "opened_at": min(old.opened_at, row["opened_at"]),
    }


def _verdict(row: sa.RowMapping) -> Verdict:
    return Verdict(
        State(row["state"]), row["given_at"], row["seen_until"], row["moderator"], row["note"]
    )
