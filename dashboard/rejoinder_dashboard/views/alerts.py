"""Alerts: the branches with abuse, and those that are heating up, across subreddits."""

from datetime import UTC, datetime
from textwrap import shorten

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from rejoinder.domain.alerts import NEEDS_A_LOOK, QUIET, Alert, Kind, State, one_for_each_branch
from rejoinder.domain.post import bare_id
from rejoinder.domain.text import normalise
from rejoinder.wording import counted, when
from rejoinder_dashboard.components import markup, posts
from rejoinder_dashboard.frame import Shown, live_page
from rejoinder_dashboard.scope import ANY, choose, choose_start

_LOADED, _LISTED = 1000, 40
_EXCERPT = 160
_VIEWS = {"open": "Open and claimed", "all": "All, the latest first"} | {
    state.value: state.capitalize() for state in State if state not in NEEDS_A_LOOK
}
_KINDS = {ANY: "Both"} | {kind.value: kind.words for kind in Kind}


def page(detail: StreamlitPage) -> None:
    live_page(lambda shown: _draw(shown, detail))()


def _draw(shown: Shown, detail: StreamlitPage) -> None:
    title, boxes = st.columns([3, 2], vertical_alignment="bottom")
    with boxes, st.container(horizontal=True):
        kind = choose("Kind", "kind", list(_KINDS), _KINDS.__getitem__)
        view = choose("Show", "show", list(_VIEWS), _VIEWS.__getitem__)
    with shown.reader.alerts() as stored:
        clock, now = stored.clock(), datetime.now(UTC)
        latest = stored.latest(_LOADED, clock - QUIET if view == "open" else None)
    found = one_for_each_branch(latest, clock, now)
    wanted = NEEDS_A_LOOK if view == "open" else list(State) if view == "all" else [view]
    found = [a for a in found if a.state(clock, now) in wanted and kind in (ANY, a.kind)]
    if view != "open":
        found.sort(key=lambda alert: alert.flagged_at, reverse=True)

    detail_line = f"{counted(len(found), 'alert')} as of {when(clock)}"
    detail_line += f", among the latest {_LOADED:,}" * (len(latest) == _LOADED)
    title.html(markup.heading("Branches that need a look", detail_line))
    with st.container():
        if shown.card.alert_threshold is None:
            st.info("This model has no forecaster. Run `rejoinder retag` to use the shipped one.")
        if not found:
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
            summary = markup.summary(name, describe(alert, alert.state(clock, now)), said)
            st.html(posts.alert_chip(alert.abuse) + summary)
            st.page_link(detail, label="**Open**", query_params={"branch": bare_id(alert.branch)})
    st.caption(
        "Abuse points at a comment that the model takes for an attack, hate or a threat. "
        "Heating up is a forecast: risk ranks how much a comment resembles the run-up to an "
        "attack, and most such branches do not end in one. The model errs, so read before you act."
    )


def describe(alert: Alert, state: State) -> str:
    verdict = alert.verdict
    by = (
        f" by {verdict.moderator}"
        if verdict and verdict.state == state != State.OPEN and verdict.moderator
        else ""
    )
    flagged = counted(alert.flagged_comments, "abusive comment" if alert.abuse else "risky comment")
    risk = "" if alert.abuse else f"risk {alert.risk:.2f} · "
    return (
        f"{state.capitalize()}{by} · {alert.subreddit} · {risk}{flagged}, "
        f"the latest on {when(alert.flagged_at)}"
    )
