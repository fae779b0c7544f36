"""An alert: a branch with a risky comment, and what moderators have made of it.

A branch is a top-level comment with all the replies below it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from itertools import pairwise
from urllib.parse import quote

from rejoinder.domain.post import bare_id

QUIET = timedelta(hours=6)  # an alert expires this long after its latest risky comment
SNOOZE = timedelta(hours=1)


class State(StrEnum):
    OPEN = "open"
    CLAIMED = "claimed"
    SNOOZED = "snoozed"
    HANDLED = "handled"
    MISTAKEN = "mistaken"
    EXPIRED = "expired"


NEEDS_A_LOOK = (State.OPEN, State.CLAIMED)


@dataclass(frozen=True, slots=True)
class Verdict:
    state: State
    given_at: datetime
    seen_until: datetime  # the `news_at` that the moderator was shown
    moderator: str
    note: str


@dataclass(frozen=True, slots=True)
class Alert:
    branch: str
    thread_id: str
    subreddit: str
    comment: str  # the latest risky one
    risk: float  # its risk
    risky_comments: int
    opened_at: datetime  # when the first was written
    risky_at: datetime  # and the latest
    news_at: datetime  # and the latest that was new to the store, not just to a new model
    model_version: str
    title: str | None
    verdict: Verdict | None  # the latest

    def state(self, clock: datetime, now: datetime) -> State:
        """`clock` is the present as the store knows it, which for an archive is long ago."""
        verdict = self.verdict
        if verdict and (
            verdict.state == State.MISTAKEN
            or (verdict.state == State.HANDLED and self.news_at <= verdict.seen_until)
            or (verdict.state == State.SNOOZED and now < verdict.given_at + SNOOZE)
        ):
            return verdict.state
        if self.risky_at < clock - QUIET:
            return State.EXPIRED
        return State.CLAIMED if verdict and verdict.state == State.CLAIMED else State.OPEN

    @property
    def url(self) -> str:
        return reddit_url(self.subreddit, self.thread_id, bare_id(self.comment))


def reddit_url(subreddit: str, thread_id: str, comment_id: str) -> str:
    parts = ("r", subreddit, "comments", thread_id, "_", comment_id)
    return f"https://www.reddit.com/{'/'.join(quote(part, safe='') for part in parts)}/?context=3"


def turning_point(risks: Sequence[float | None], threshold: float) -> int:
    """The place in a chain at which risk rose most, or its start if that was risky already."""
    known = [(place, risk) for place, risk in enumerate(risks) if risk is not None] or [(0, 0.0)]
    if len(known) == 1 or known[0][1] >= threshold:
        return known[0][0]
    return max(pairwise(known), key=lambda pair: pair[1][1] - pair[0][1])[1][0]
