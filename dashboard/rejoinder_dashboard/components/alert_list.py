"""Alerts as cards that lead to their own pages."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from html import escape

from rejoinder.domain.alerts import NEEDS_A_LOOK, QUIET, Alert, State, one_for_each_branch
from rejoinder.domain.post import bare_id
from rejoinder.wording import counted, when
from rejoinder_dashboard.address import url
from rejoinder_dashboard.components import chips, markup, posts
from rejoinder_dashboard.visit import Visit

MOST_LOADED = 1000


@dataclass(frozen=True, slots=True)
class AlertList:
    alerts: list[Alert]  # one for each branch, the most urgent first
    clock: datetime
    now: datetime
    is_cut: bool

    @classmethod
    def load(cls, visit: Visit, with_expired: bool, most: int = MOST_LOADED) -> "AlertList":
        with visit.reader.alerts() as stored:
            clock, now = stored.clock(), datetime.now(UTC)
            latest = stored.latest(most, None if with_expired else clock - QUIET)
        return cls(one_for_each_branch(latest, clock, now), clock, now, len(latest) == most)

    def in_states(self, states: Sequence[str] = NEEDS_A_LOOK) -> list[Alert]:
        return [alert for alert in self.alerts if alert.state(self.clock, self.now) in states]

    def draw(self, visit: Visit, alerts: Sequence[Alert]) -> str:
        texts = visit.comments.texts([alert.comment for alert in alerts])

        def card(alert: Alert) -> str:
            said = posts.excerpt(texts.get(alert.comment, ""))
            inside = (
                f'{chips.alert_chip(alert.abuse)}<b class="rj-title">{escape(title(alert))}</b>'
                f'<div class="rj-excerpt">{escape(said)}</div>'
                f"{markup.quiet(describe(alert, alert.state(self.clock, self.now)))}"
            )
            return markup.around(url("alert", {"branch": bare_id(alert.branch)}), inside, "rj-card")

        return "".join(map(card, alerts))


def title(alert: Alert) -> str:
    return alert.title or f"Thread {alert.thread_id}"


def describe(alert: Alert, state: State) -> str:
    verdict = alert.verdict
    is_theirs = verdict and verdict.state == state != State.OPEN and verdict.moderator
    by = f" by {verdict.moderator}" if verdict and is_theirs else ""
    flagged = counted(alert.flagged_comments, "abusive comment" if alert.abuse else "risky comment")
    risk = "" if alert.abuse else f"risk {alert.risk:.2f} · "
    return (
        f"{state.capitalize()}{by} · {alert.subreddit} · {risk}{flagged}, "
        f"the latest on {when(alert.flagged_at)}"
    )
