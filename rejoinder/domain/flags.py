"""Flagged comments, and the alert that they add up to."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from rejoinder.domain.abuse import AbuseKind
from rejoinder.domain.alerts import Alert, Kind, gravity

_TICK = timedelta(seconds=1)  # the finest time that the store keeps
# After this, a graver comment gives way: it may have been dealt with, and left unmarked.
_LULL = timedelta(hours=1)


class Flag(NamedTuple):
    """A comment that is abusive, or whose risk is at or above the threshold."""

    name: str
    branch: str
    thread_id: str
    subreddit: str
    at: datetime
    risk: float | None
    abuse: AbuseKind | None
    abuse_score: float | None


def alert_for(
    flags: Sequence[Flag],
    news: Mapping[str, datetime],
    stored: Mapping[Kind, Alert],
    version: str,
    adding: bool,
) -> Alert:
    """Sums up a branch's flags of one kind, given the alerts that the branch has.

    `news` has the time of each comment that has just become flagged. With `adding`, the flags are
    only those that the stored alert lacks.
    """
    kind = Kind.of(flags[0].abuse)
    old, count, opened_at = stored.get(kind), len(flags), min(flag.at for flag in flags)
    flags = [flag._replace(at=news.get(flag.name, flag.at)) for flag in flags]
    fresh, shown = [flag for flag in flags if flag.name in news], []
    if old and adding:
        count, opened_at = count + old.flagged_comments, min(opened_at, old.opened_at)
        flags.append(_flag_of(old))
    if old:
        # Its time may be that of an edit, which only the alert knows.
        flags = [f._replace(at=max(f.at, old.flagged_at)) if _is_of(f, old) else f for f in flags]
        shown = [flag for flag in flags if _is_of(flag, old)]

    flagged_at = max(flag.at for flag in flags)
    news_at = old.news_at if old else flagged_at
    if fresh:
        # Past any verdict, even for a comment that was written earlier and has come late.
        news_at = max([*(f.at for f in fresh), *(a.news_at + _TICK for a in stored.values())])

    unread = flags
    if old and (old.is_seen or old.flagged_at < flagged_at - _LULL):
        unread = fresh or shown or flags
    elif old and old.verdict:
        unread = fresh + shown or flags
    first = max(unread, key=lambda flag: (gravity(flag.abuse), flag.at, flag.name))
    return Alert(
        branch=first.branch,
        kind=kind,
        thread_id=first.thread_id,
        subreddit=first.subreddit,
        comment=first.name,
        risk=first.risk,
        abuse=first.abuse,
        abuse_score=first.abuse_score,
        flagged_comments=count,
        opened_at=opened_at,
        flagged_at=flagged_at,
        news_at=news_at,
        model_version=version,
    )


def _is_of(flag: Flag, alert: Alert) -> bool:
    return flag.name == alert.comment


def _flag_of(alert: Alert) -> Flag:
    place = alert.comment, alert.branch, alert.thread_id, alert.subreddit
    return Flag(*place, alert.flagged_at, alert.risk, alert.abuse, alert.abuse_score)
