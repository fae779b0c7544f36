"""Alerts, which follow from the comments' abuse and risk."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import asdict
from datetime import UTC, datetime

import sqlalchemy as sa

from rejoinder.domain.alerts import NEEDS_A_LOOK, Alert, Kind, State, Verdict
from rejoinder.domain.flags import Flag, alert_for
from rejoinder.domain.post import SUBMISSION
from rejoinder.store.bulk import among, upsert
from rejoinder.store.schema import alerts, outbox, posts, taggings, verdicts, watched

_JOINED = "It was joined by a branch that was marked otherwise."

_FLAGS = (
    sa.select(
        *posts.c["name", "branch", "thread_id", "subreddit", "created_at"],
        *taggings.c["risk", "abuse", "abuse_score"],
    )
    .join_from(posts, taggings)
    .where(among(posts.c.branch, "branches") | among(posts.c.name, "names"))
    .where(taggings.c.model_version == sa.bindparam("version"))
    .where(
        taggings.c.abuse.is_not(None)
        | (taggings.c.risk >= sa.bindparam("threshold", type_=sa.Double))
    )
)
_flagged = posts.alias()
_verdicts = verdicts.alias()
_last_verdict = sa.select(sa.func.max(_verdicts.c.id)).where(_verdicts.c.branch == alerts.c.branch)
_VERDICT = (
    verdicts.c.kind.label("judged_kind"),
    *verdicts.c["state", "given_at", "seen_until", "moderator", "note"],
)
_ALERTS = (
    sa.select(alerts, posts.c.title, _flagged.c.url, *_VERDICT)
    .join_from(alerts, _flagged, _flagged.c.name == alerts.c.comment, isouter=True)
    .outerjoin(posts, posts.c.name == SUBMISSION + alerts.c.thread_id)
    .outerjoin(verdicts, verdicts.c.id == _last_verdict.correlate(alerts).scalar_subquery())
    .order_by(alerts.c.flagged_at.desc())
)
_PLAIN_COLUMNS = [column.name for column in alerts.c if column.name != "kind"]
_OF_BRANCHES = _ALERTS.where(among(alerts.c.branch, "branches"))


class Alerts:
    def __init__(self, connection: sa.Connection) -> None:
        self._connection = connection

    def refresh(
        self,
        changed: Collection[str],
        added: Mapping[str, str],
        news: Mapping[str, datetime],
        version: str,
        threshold: float | None,
    ) -> None:
        """Bring alerts into line with their branches' comments, of which `news` are newly flagged.

        `changed` branches are counted anew. `added` has the branch of each further flagged comment.
        Another model's alert is renewed and never taken back, so a retag undoes nobody's work.
        """
        branches = {*changed, *added.values()}
        stored: dict[str, dict[Kind, Alert]] = defaultdict(dict)
        for alert in (earlier := self.of_branches(branches)):
            stored[alert.branch][alert.kind] = alert
        fixed = [alert for alert in earlier if alert.model_version != version or alert.verdict]
        # To read a long branch again for each comment would cost the square of its length.
        growing = stored.keys() - {alert.branch for alert in fixed} - set(changed)
        wanted = {
            "branches": branches - growing,
            "names": [name for name, branch in added.items() if branch in growing],
            "version": version,
            "threshold": threshold,
        }
        flags: dict[tuple[str, Kind], list[Flag]] = defaultdict(list)
        for flag in map(Flag._make, self._connection.execute(_FLAGS, wanted)):
            flags[flag.branch, Kind.of(flag.abuse)].append(flag)

        rows = []
        for (branch, kind), found in flags.items():
            new = alert_for(found, news, stored[branch], version, adding=branch in growing)
            old = stored[branch].get(kind)
            is_behind = old and old.flagged_at > new.flagged_at and old.news_at == new.news_at
            if not (is_behind and old and old.model_version != version):
                rows.append({column.name: getattr(new, column.name) for column in alerts.c})
        upsert(self._connection, alerts, rows)
        for alert in set(earlier) - set(fixed):
            if alert.branch not in growing and (alert.branch, alert.kind) not in flags:
                self._drop(alert)  # an edit or a late parent has calmed it

    def move(self, moves: Mapping[str, str]) -> None:
        """A late parent joins branches. Their verdicts go with them."""
        for branch in {alert.branch for alert in self.of_branches(moves)}:
            moving, joined = self.of_branches([branch]), self.of_branches([moves[branch]])
            for alert in moving:
                if alert.kind in {other.kind for other in joined}:
                    self._drop(alert)
            for table in (verdicts, outbox, alerts):
                moved = table.update().where(table.c.branch == branch)
                self._connection.execute(moved.values(branch=moves[branch]))
            states = {a.verdict.state if a.verdict else State.OPEN for a in (*moving, *joined)}
            if len(states) > 1 and not states <= set(NEEDS_A_LOOK):
                old, now = moving[0], datetime.now(UTC)
                reopened = asdict(Verdict(State.OPEN, old.kind, now, old.news_at, "", _JOINED))
                self._connection.execute(verdicts.insert(), reopened | {"branch": moves[branch]})

    def of_branches(self, branches: Collection[str]) -> list[Alert]:
        found = self._connection.execute(_OF_BRANCHES, {"branches": branches})
        return [_alert(row) for row in found.mappings()]

    def latest(self, limit: int | None, since: datetime | None = None) -> list[Alert]:
        found = _ALERTS.where(alerts.c.flagged_at >= since) if since else _ALERTS
        return [_alert(row) for row in self._connection.execute(found.limit(limit)).mappings()]

    def verdicts(self, branch: str) -> list[Verdict]:
        given = sa.select(*_VERDICT).where(verdicts.c.branch == branch).order_by(verdicts.c.id)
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

    def _drop(self, alert: Alert) -> None:
        self._connection.execute(alerts.delete().filter_by(branch=alert.branch, kind=alert.kind))


def _alert(row: sa.RowMapping) -> Alert:
    return Alert(
        **{name: row[name] for name in _PLAIN_COLUMNS},
        kind=Kind(row["kind"]),
        title=row["title"],
        url=row["url"],
        verdict=_verdict(row) if row["state"] else None,
    )


def _verdict(row: sa.RowMapping) -> Verdict:
    state, kind = State(row["state"]), Kind(row["judged_kind"])
    return Verdict(state, kind, row["given_at"], row["seen_until"], row["moderator"], row["note"])
