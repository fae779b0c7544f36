"""What every page has: its address, its section's tabs, a warning of stale data, and a refresh."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime

import streamlit as st

from rejoinder.analysis.diagnosis import faults
from rejoinder.errors import RejoinderError
from rejoinder_dashboard.address import Address
from rejoinder_dashboard.address_bar import AddressBar
from rejoinder_dashboard.components import controls, markup
from rejoinder_dashboard.components.markup import Link
from rejoinder_dashboard.scope import Extent
from rejoinder_dashboard.visit import Visit, reader

REFRESH_SECONDS = 3


@dataclass(frozen=True, slots=True)
class Page:
    title: str
    draw: Callable[[Visit], None]
    extent: Extent
    is_live: bool = False  # otherwise it changes only when asked to, for reading and typing
    is_listed: bool = True
    needs_comments: bool = True


Section = Mapping[str, Page]  # by path


@st.fragment(run_every=2 * REFRESH_SECONDS)
def stale_banner() -> None:
    try:
        found = faults(reader().status(), datetime.now(UTC))
    except RejoinderError:
        found = ["The store cannot be read."]
    if found:
        words = " ".join(["This data may be stale.", *found])
        st.html(markup.banner(words, Link("health", "See why")))


def show(path: str, section: Section) -> None:
    def redraw() -> None:
        started = time.thread_time()
        _draw(path, section)
        # On a long period, an open tab must not keep a core busy.
        spent = time.thread_time() - started
        is_a_refresh, state["is_drawn"] = state.get("is_drawn"), True
        is_misjudged = spent > pause / 2 or (pause > REFRESH_SECONDS and spent < pause / 16)
        if is_a_refresh and is_misjudged:
            st.session_state["refresh"] = max(4 * spent, REFRESH_SECONDS)
            st.rerun()

    state: dict[str, bool] = {}
    pause = st.session_state.get("refresh", REFRESH_SECONDS)
    if section[path].is_live:
        st.fragment(redraw, run_every=pause)()
    else:
        _draw(path, section)


def _draw(path: str, section: Section) -> None:
    page, bar = section[path], AddressBar()
    # Before the drawing, which may be slow or be cut short.
    if changes := controls.take_changes():
        bar.step_to({**bar.parameters, **changes})
    try:
        visit = Visit.of(path, page.extent, Address(bar.parameters))
        _tabs(visit, section)
        if visit.totals.empty and page.needs_comments:
            st.info(
                "No comment has been tagged yet. Fill this store with `rejoinder replay PATH` "
                "or `rejoinder watch SUBREDDIT`, or look around with `rejoinder demo`."
            )
            return
        notice = st.container()
        page.draw(visit)
    except RejoinderError as error:
        st.html(markup.banner(str(error), Link("overview", "Go to the Overview")))
        return
    if not visit.is_active_model:
        active = Link(visit.here(model=visit.versions[0]), "Show the active model's")
        notice.html(markup.banner("These are the results of an earlier model.", active))
    bar.complete(visit.parameters)


def _tabs(visit: Visit, section: Section) -> None:
    """A section's tabs share their scope. Nothing follows a visitor to another section."""
    tabs = {
        path: Link(visit.scope.tab(path, min(page.extent, visit.extent)), page.title)
        for path, page in section.items()
        if page.is_listed
    }
    if len(tabs) > 1:
        st.html(markup.tabs(tabs.values(), tabs.get(visit.path) or next(iter(tabs.values()))))
