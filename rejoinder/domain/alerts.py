"""An alert: a branch with abuse or with risky comments, and what moderators have made of it.

A branch is a top-level comment with all the replies below it. It can have one alert of each kind,
and a verdict is given on the branch, for all that the moderator was shown of it.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from itertools import pairwise

from rejoinder.domain.abuse import ABUSE_KINDS, ABUSE_LABELS, AbuseKind

QUIET = timedelta(hours=6)  # an alert expires this long after its latest flagged comment
SNOOZE = timedelta(hours=1)


class Kind(StrEnum):
    ABUSE = "abuse"  # it has happened
    HEATING_UP = "heating_up"  # the forecast

    @classmethod
    def of(cls, abuse: AbuseKind | None) -> "Kind":
        """Gives the kind of a flagged comment. An abusive one is not also heating up."""
        return cls.ABUSE if abuse else cls.HEATING_UP

    @property
    def words(self) -> str:
        return self.replace("_", " ").capitalize()


class State(StrEnum):
    OPEN = "open"
    CLAIMED = "claimed"
    SNOOZED = "snoozed"
    HANDLED = "handled"
    MISTAKEN = "mistaken"
    EXPIRED = "expired"


NEEDS_A_LOOK = (State.OPEN, State.CLAIMED)


def gravity(abuse: AbuseKind | None) -> int:
    """Ranks flagged comments, from 0 for one that is only risky."""
    return ABUSE_KINDS.index(abuse) + 1 if abuse else 0


def label(abuse: AbuseKind | None) -> str:
    """Says in words what a comment was flagged for."""
    return Kind.of(abuse).words + (f": {ABUSE_LABELS[abuse].lower()}" if abuse else "")


@dataclass(frozen=True, slots=True)
class Verdict:
    state: State
    kind: Kind  # of the alert that the moderator was shown
    given_at: datetime
    seen_until: datetime  # the branch's latest `news_at` at that time
    moderator: str
    note: str


@dataclass(frozen=True, slots=True)
class Alert:
    branch: str
    kind: Kind
    thread_id: str
    subreddit: str
    comment: str  # the flagged one to read first
    risk: float | None  # these three are that comment's
    abuse: AbuseKind | None
    abuse_score: float | None
    flagged_comments: int
    opened_at: datetime  # when the first was written
    flagged_at: datetime  # when the latest was written, or was edited into a flagged one
    news_at: datetime  # rises with each that is new to the store, and not just to a new model
    model_version: str
    title: str | None = None
    verdict: Verdict | None = None  # the branch's latest
    url: str | None = None  # the comment's permalink, where its site gave one

    @property
    def is_seen(self) -> bool:
        return self.verdict is not None and self.news_at <= self.verdict.seen_until

    def state(self, clock: datetime, now: datetime) -> State:
        """`clock` is the present as the store knows it, which for an archive is long ago."""
        marked = self._marked(now)
        if marked not in NEEDS_A_LOOK:
            return marked
        return State.EXPIRED if self.flagged_at < clock - QUIET else marked

    def actions(self, clock: datetime, now: datetime) -> list[State]:
        """Gives the marks that would change its state. A settled alert can only be reopened."""
        state = self.state(clock, now)
        if state in (State.HANDLED, State.MISTAKEN):
            return [State.OPEN]
        marks = [State.HANDLED, State.MISTAKEN]
        if self.flagged_at >= clock - QUIET:
            marks = [State.CLAIMED, *marks, State.SNOOZED, State.OPEN]
        return [mark for mark in marks if mark != state]

    def _marked(self, now: datetime) -> State:
        if (verdict := self.verdict) is None:
            return State.OPEN
        # A forecast can be waved away for a while or for good. Abuse that nobody saw cannot.
        is_forecast = self.kind == Kind.HEATING_UP
        holds = {
            State.CLAIMED: is_forecast or verdict.kind == Kind.ABUSE,
            State.SNOOZED: is_forecast,
            State.MISTAKEN: is_forecast and verdict.kind == Kind.HEATING_UP,
        }
        is_over = verdict.state == State.SNOOZED and now >= verdict.given_at + SNOOZE
        stands = (self.is_seen or holds.get(verdict.state)) and not is_over
        return verdict.state if stands else State.OPEN


def one_for_each_branch(alerts: Iterable[Alert], clock: datetime, now: datetime) -> list[Alert]:
    """Gives the alert that stands for each branch, the most urgent first.

    That is its abuse alert, unless only the other one needs a look.
    """

    def urgency(alert: Alert) -> tuple[bool, int, float]:
        score = alert.abuse_score if alert.abuse else alert.risk
        return alert.state(clock, now) in NEEDS_A_LOOK, gravity(alert.abuse), score or 0

    first: dict[str, Alert] = {}
    for alert in sorted(alerts, key=urgency, reverse=True):
        first.setdefault(alert.branch, alert)
    return list(first.values())


def turning_point(risks: Sequence[float | None], threshold: float) -> int:
    """The place in a chain at which risk rose most, or its start if that was risky already."""
    known = [(place, risk) for place, risk in enumerate(risks) if risk is not None] or [(0, 0.0)]
    if len(known) == 1 or known[0][1] >= threshold:
        return known[0][0]
    return max(pairwise(known), key=lambda pair: pair[1][1] - pair[0][1])[1][0]
