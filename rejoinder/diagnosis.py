"""Tells a quiet subreddit from a broken collector."""

from datetime import datetime, timedelta
from enum import StrEnum

from rejoinder.store.health import Status, SubredditStatus

_LATE = timedelta(minutes=5)
_QUIET = timedelta(hours=1)
_GIVEN_UP = timedelta(days=1)


class Condition(StrEnum):
    ACTIVE = "Active"
    QUIET = "Quiet: Reddit answers, and nobody has written for an hour"
    STALE = "Stale: Reddit has not answered for five minutes"
    FAILING = "Failing"
    DROPPED = "No longer followed"
    ARCHIVE = "Read from files"


def condition(subreddit: SubredditStatus, status: Status, now: datetime) -> Condition:
    if not subreddit.is_followed:
        return Condition.ARCHIVE
    polls = [each.polled_at for each in status.subreddits if each.polled_at]
    if subreddit.problem:
        return Condition.FAILING
    if subreddit.polled_at and subreddit.polled_at < max(polls) - _GIVEN_UP:
        return Condition.DROPPED
    if subreddit.polled_at is None or subreddit.polled_at < now - _LATE:
        return Condition.STALE
    is_quiet = subreddit.last_comment_at is None or subreddit.last_comment_at < now - _QUIET
    return Condition.QUIET if is_quiet else Condition.ACTIVE


def faults(status: Status, now: datetime) -> list[str]:
    """Why the data may be behind Reddit. A store that was filled from files is never stale."""
    conditions = {each.subreddit: condition(each, status, now) for each in status.subreddits}
    found = []
    if late := [
        name for name, c in conditions.items() if c in (Condition.STALE, Condition.FAILING)
    ]:
        found.append(f"Nothing is being collected from r/{', r/'.join(late)}.")
    if not status.workers and set(conditions.values()) - {Condition.ARCHIVE}:
        found.append("Nothing is tagging: no worker or `watch` has reported in the last minute.")
    if any(worker.problem for worker in status.workers):
        found.append("A worker is waiting out an outage.")
    if any((worker.latency_p95 or 0) > _LATE.total_seconds() for worker in status.workers):
        found.append("Tagging is more than five minutes behind.")
    return found
