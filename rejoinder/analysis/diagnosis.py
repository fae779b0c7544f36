"""Tells a quiet subreddit from a broken collector."""

from datetime import datetime, timedelta
from enum import StrEnum

from rejoinder.store.health import Status, SubredditStatus

_LATE = timedelta(minutes=5)
_LATE_FOR_EACH = timedelta(seconds=4)  # subreddits share one budget of requests
_QUIET = timedelta(hours=1)
_GIVEN_UP = timedelta(hours=1)


class Condition(StrEnum):
    ACTIVE = "Active"
    QUIET = "Quiet: its site answers, and nobody has written for an hour"
    STALE = "Stale: its site has not answered lately"
    FAILING = "Failing"
    DROPPED = "No longer followed"
    ARCHIVE = "Read from files"


def conditions(status: Status, now: datetime) -> dict[str, Condition]:
    tries = [each.tried_at for each in status.subreddits if each.tried_at]
    late, latest_try = max(_LATE, len(tries) * _LATE_FOR_EACH), max(tries, default=now)

    def of(subreddit: SubredditStatus) -> Condition:
        if subreddit.tried_at is None:
            return Condition.ARCHIVE
        if subreddit.tried_at < latest_try - _GIVEN_UP - late:
            return Condition.DROPPED
        if subreddit.problem:
            return Condition.FAILING
        if subreddit.polled_at is None or subreddit.polled_at < now - late:
            return Condition.STALE
        is_quiet = subreddit.last_comment_at is None or subreddit.last_comment_at < now - _QUIET
        return Condition.QUIET if is_quiet else Condition.ACTIVE

    return {each.subreddit: of(each) for each in status.subreddits}


def in_words(subreddit: SubredditStatus, condition: Condition) -> str:
    return str(subreddit.problem if condition == Condition.FAILING else condition)


def faults(status: Status, now: datetime) -> list[str]:
    """Why the data may be behind the forums. A store that was filled from files is never stale."""
    known = conditions(status, now)
    found = []
    if late := [name for name, c in known.items() if c in (Condition.STALE, Condition.FAILING)]:
        found.append(f"Nothing is being collected from {', '.join(late)}.")
    if not status.workers and set(known.values()) - {Condition.ARCHIVE}:
        found.append("Nothing is tagging: no worker or `watch` has reported in the last minute.")
    if any(worker.problem for worker in status.workers):
        found.append("A worker is waiting out an outage.")
    if any((worker.latency_p95 or 0) > _LATE.total_seconds() for worker in status.workers):
        found.append("Tagging is more than five minutes behind.")
    return found
