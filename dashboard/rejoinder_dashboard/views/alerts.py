"""Alerts: the branches that are getting worse now, across subreddits."""

from datetime import UTC, datetime
from textwrap import shorten

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from rejoinder.domain.alerts import NEEDS_A_LOOK, QUIET, Alert, State
from rejoinder.domain.post import bare_id
from rejoinder.domain.text import normalise
from rejoinder.wording import counted
from rejoinder_dashboard import markup
from rejoinder_dashboard.choices import choose, choose_start
from rejoinder_dashboard.frame import Shown, live_page

_LOADED, _LISTED = 1000, 40
_EXCERPT = 160
_VIEWS = {"open": "Open and claimed", "all": "All, the latest first"} | {
    state.value: state.capitalize() for state in State if state not in NEEDS_A_LOOK
}


def page(detail: StreamlitPage) -> None:
    live_page(lambda shown: _draw(shown, detail))()


def _draw(shown: Shown, detail: StreamlitPage) -> None:
    title, box = st.columns([3, 1], vertical_alignment="bottom")
    with box:
        view = choose("Show", "show", list(_VIEWS), _VIEWS.__getitem__)
    with shown.reader.alerts() as stored:
        clock, now = stored.clock(), datetime.now(UTC)
        latest = stored.latest(_LOADED, clock - QUIET if view == "open" else None)
    states = {alert.branch: alert.state(clock, now) for alert in latest}
    wanted = NEEDS_A_LOOK if view == "open" else list(State) if view == "all" else [view]
    found = [alert for alert in latest if states[alert.branch] in wanted]
    if view == "open":
        found.sort(key=lambda alert: -alert.risk)

    detail_line = f"{counted(len(found), 'alert')} as of {clock:%d %b %Y, %H:%M} UTC"
    detail_line += f", among the latest {_LOADED:,}" * (len(latest) == _LOADED)
    title.html(markup.heading("Branches that are getting worse", detail_line))
    with st.container():
        if shown.card.alert_threshold is None:
            st.info("This model has no forecaster. Run `rejoinder retag` to use the shipped one.")
        elif not found:
            st.info("No alert is in this state. Back-test tries another threshold.")
            st.html(markup.link("alerts", {"show": "all"}, "See all alerts, expired ones too"))
    start = choose_start("Alerts", len(found), _LISTED)
    listed = found[start : start + _LISTED]
    texts = shown.comments.texts([alert.comment for alert in listed])
    for rank, alert in enumerate(listed, start=start + 1):
        with st.container(
            border=True, horizontal=True, vertical_alignment="center", key=alert.branch
        ):
            name = f"{rank}. {alert.title or f'Thread {alert.thread_id}'}"
            said = shorten(normalise(texts.get(alert.comment, "")).own_text, _EXCERPT)
            st.html(markup.summary(name, describe(alert, states[alert.branch]), said))
            st.page_link(detail, label="**Open**", query_params={"branch": bare_id(alert.branch)})
    st.caption(
        "Risk ranks how much a comment resembles the run-up to a "
        "personal attack. It is not a chance, and most alerts do not end in one."
    )


def describe(alert: Alert, state: State) -> str:
    verdict = alert.verdict
    by = (
        f" by {verdict.moderator}"
        if verdict and verdict.state == state != State.OPEN and verdict.moderator
        else ""
    )
    return (
        f"{state.capitalize()}{by} · r/{alert.subreddit} · risk {alert.risk:.2f} · "
        f"{counted(alert.risky_comments, 'risky comment')}, "
        f"the latest on {alert.risky_at:%d %b %Y, %H:%M} UTC"
    )
