"""Health: is a community quiet, or is its collector broken?"""

from collections.abc import Sequence
from datetime import UTC, datetime

import streamlit as st

from rejoinder.analysis.diagnosis import conditions
from rejoinder.store.health import Status
from rejoinder.wording import ago
from rejoinder_dashboard.components import chips, controls, markup
from rejoinder_dashboard.components.markup import Cell, Drawn, Figure
from rejoinder_dashboard.visit import Visit

_A_PAGE, _GAPS_LISTED = 25, 20


def draw(visit: Visit) -> None:
    status, now = visit.reader.status(), datetime.now(UTC)
    model = f"Model {status.model_version or 'none yet'}"
    st.html(markup.heading("Health", model, f"as of {now:%H:%M} UTC"))
    st.html(_queues(status))
    st.html(_communities(visit, status, now))
    st.html(_workers(status))
    st.html(_gaps(status))


def _queues(status: Status) -> str:
    rechecks = sum(backlog.posts for backlog in status.rechecks)
    queues = (
        ("Posts to tag", status.due, f"{status.waiting_orphans:,} wait for a missing parent"),
        ("Posts to check again", rechecks, "for edits and deletion"),
        ("Records rejected", status.rejected, "which could not be read"),
        ("Alerts to send", status.unsent_alerts, status.webhook_problem or "to the webhook"),
    )
    return markup.figures(Figure(label, f"{count:,}", note) for label, count, note in queues)


def _communities(visit: Visit, status: Status, now: datetime) -> str:
    known = conditions(status, now)
    broken_first = sorted(status.subreddits, key=lambda s: known[s.subreddit] not in chips.BROKEN)
    part, pager = controls.pages(visit, "Communities", len(broken_first), _A_PAGE)
    rows = [
        (
            each.subreddit,
            Drawn(chips.condition(each, known[each.subreddit])),
            ago(each.last_comment_at),
            ago(each.polled_at) if each.polled_at or each.tried_at else "",
            f"{each.tagged:,}",
        )
        for each in broken_first[part]
    ]
    header = ("Community", "Condition", "Last comment", "Its site last answered", "Tagged")
    return _section("Communities", header, rows, "None is followed or stored yet.") + pager


def _workers(status: Status) -> str:
    rows = [
        (
            worker.name,
            ago(worker.seen_at),
            "" if worker.latency_p95 is None else f"{worker.latency_p95:.1f} s",
            worker.problem or "",
        )
        for worker in status.workers
    ]
    header = ("Worker", "Heard from", "Arrival to tags (95%)", "Waiting out")
    idle = "Nothing is tagging live: no worker or watch command is running."
    return _section("Workers", header, rows, idle)


def _gaps(status: Status) -> str:
    rows = [
        (
            gap.subreddit,
            f"{gap.started_at:%d %b %Y %H:%M}" if gap.started_at else "unknown",
            f"{gap.ended_at:%d %b %Y %H:%M}",
            gap.cause,
        )
        for gap in status.gaps[::-1][:_GAPS_LISTED]
    ]
    cut = f": the latest {len(rows)} of {len(status.gaps):,}" * (len(rows) < len(status.gaps))
    header = ("Community", "From (UTC)", "To", "Cause")
    return _section(f"Gaps in collection{cut}", header, rows, "No gap is recorded.")


def _section(
    title: str, header: Sequence[str], rows: Sequence[Sequence[Cell]], if_empty: str
) -> str:
    body = markup.table(header, rows, wraps=True) if rows else markup.empty(if_empty)
    return markup.subheading(title) + body
