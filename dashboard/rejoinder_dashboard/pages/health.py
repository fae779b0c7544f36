"""Health: is a subreddit quiet, or is its collector broken?"""

from datetime import UTC, datetime

import streamlit as st

from rejoinder.analysis.diagnosis import conditions, in_words
from rejoinder.wording import ago
from rejoinder_dashboard.components import markup
from rejoinder_dashboard.visit import Visit

_GAPS_LISTED = 20


def draw(visit: Visit) -> None:
    status, now = visit.reader.status(), datetime.now(UTC)
    st.html(
        markup.heading("Health", f"Model {status.model_version or 'none yet'} · {now:%H:%M} UTC")
    )
    known = conditions(status, now)
    subreddits = (
        (
            s.subreddit,
            in_words(s, known[s.subreddit]),
            ago(s.last_comment_at),
            ago(s.polled_at),
            f"{s.tagged:,}",
        )
        for s in status.subreddits
    )
    header: tuple[str, ...] = (
        "Community",
        "Condition",
        "Last comment",
        "Its site last answered",
        "Tagged",
    )
    st.html(markup.table(header, subreddits, wraps=True))

    workers = [
        (
            w.name,
            ago(w.seen_at),
            "" if w.latency_p95 is None else f"{w.latency_p95:.1f} s",
            w.problem or "",
        )
        for w in status.workers
    ]
    header = ("Worker", "Heard from", "Arrival to tags (95%)", "Waiting out")
    idle = markup.quiet("Nothing is tagging live: no worker or watch command is running.")
    st.html(markup.table(header, workers, wraps=True) if workers else idle)

    queues = {
        "Posts to tag": f"{status.due:,}",
        "Of those, waiting for a missing parent": f"{status.waiting_orphans:,}",
        "Posts due a check for edits and deletion": f"{sum(r.posts for r in status.rechecks):,}",
        "Records rejected": f"{status.rejected:,}",
        "Alerts to send": f"{status.unsent_alerts:,}. {status.webhook_problem or ''}".strip(". "),
    }
    st.html(markup.table(("Work", ""), queues.items(), wraps=True))
    gaps = [
        (
            g.subreddit,
            f"{g.started_at:%d %b %Y %H:%M}" if g.started_at else "unknown",
            f"{g.ended_at:%d %b %Y %H:%M}",
            g.cause,
        )
        for g in status.gaps[::-1][:_GAPS_LISTED]
    ]
    header = ("Gap in", "From (UTC)", "To", "Cause")
    st.html(markup.table(header, gaps, wraps=True) if gaps else markup.quiet("No gap is recorded."))
