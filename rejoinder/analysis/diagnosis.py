"""Tells a quiet subreddit from a broken collector."""

from datetime import datetime, timedelta
from enum import StrEnum

from rejoinder.store.health import Status, SubredditStatus

_LATE = timedelta(minutes=5)
_LATE_FOR_EACH = timedelta(seconds=4)  # subreddits share one budget of requests
_QUIET = timedelta(hours=1)
_STOPPED = timedelta(seconds=30)  # a running collector reports every five


class Condition(StrEnum):
    """The state of a community's collection, as it is shown."""

    ACTIVE = "Active"
    QUIET = "Quiet: its site answers, and nobody has written for an hour"
    STALE = "Stale: its site has not answered lately"
    FAILING = "Failing"
    STOPPED = "Stopped: no collector is running for it"
    DROPPED = "No longer followed"
    ARCHIVE = "Read from files"


def conditions(status: Status, now: datetime) -> dict[str, Condition]:
    """Gives each community's condition, by its name."""
    followed = sum(each.tried_at is not None for each in status.subreddits)
    late = max(_LATE, followed * _LATE_FOR_EACH)

    def condition_of(subreddit: SubredditStatus) -> Condition:
        if subreddit.tried_at is None:
            was_followed = subreddit.polled_at or not subreddit.tagged
            return Condition.DROPPED if was_followed else Condition.ARCHIVE
        if subreddit.tried_at < now - _STOPPED:
            return Condition.STOPPED
        if subreddit.problem:
            return Condition.FAILING
        if subreddit.polled_at is None or subreddit.polled_at < now - late:
            return Condition.STALE
        is_quiet = subreddit.last_comment_at is None or subreddit.last_comment_at < now - _QUIET
        return Condition.QUIET if is_quiet else Condition.ACTIVE

    return {each.subreddit: condition_of(each) for each in status.subreddits}


def in_words(subreddit: SubredditStatus, condition: Condition) -> str:
    """Says a community's condition, with its collector's error where that explains it."""
    if condition == Condition.STOPPED and subreddit.problem:
        return f"{condition}. Its last error: {subreddit.problem}"
    return str(subreddit.problem if condition == Condition.FAILING else condition)


def faults(status: Status, now: datetime) -> list[str]:
    """Says why the data may be behind the forums. A store of files alone is never behind."""
    known = conditions(status, now)
    found = []
    broken = (Condition.STALE, Condition.FAILING, Condition.STOPPED)
    if late := [name for name, condition in known.items() if condition in broken]:
        found.append(f"Nothing is being collected from {', '.join(late)}.")
    if not status.workers and set(known.values()) - {Condition.ARCHIVE, Condition.DROPPED}:
        found.append("Nothing is tagging: no worker or `watch` has reported in the last minute.")
    if any(worker.problem for worker in status.workers):
        found.append("A worker is waiting out an outage.")
    if any((worker.latency_p95 or 0) > _LATE.total_seconds() for worker in status.workers):
        found.append("Tagging is more than five minutes behind.")
    return found
