"""The dashboard's sections and pages."""

from functools import partial
from pathlib import Path

import streamlit as st

from rejoinder_dashboard import frame
from rejoinder_dashboard.components import markup
from rejoinder_dashboard.components.markup import Link
from rejoinder_dashboard.frame import Page, Section
from rejoinder_dashboard.pages import (
    alert,
    alerts,
    audit,
    backtest,
    best,
    comment,
    compare,
    health,
    moves,
    overview,
    search,
    thread,
    threads,
    trends,
)
from rejoinder_dashboard.scope import Extent

_ASSETS = Path(__file__).parent / "assets"

SECTIONS: list[Section] = [
    {
        "overview": Page("Overview", overview.draw, Extent.NOW, is_live=True),
        "health": Page("Health", health.draw, Extent.NOW, is_live=True, needs_comments=False),
    },
    {
        "alerts": Page("Alerts", alerts.draw, Extent.NOW, is_live=True),
        "alert": Page("Alert", alert.draw, Extent.NOW, is_live=True, is_listed=False),
        "backtest": Page("Back-test", backtest.draw, Extent.COMMUNITIES),
    },
    {
        "threads": Page("Threads", threads.draw, Extent.COMMUNITIES),
        "thread": Page("Thread", thread.draw, Extent.MODEL, is_live=True, is_listed=False),
        "comment": Page("Comment", comment.draw, Extent.MODEL, is_listed=False),
        "best": Page("Best", best.draw, Extent.COMMUNITIES),
        "search": Page("Search", search.draw, Extent.FILTERS),
    },
    {
        "trends": Page("Trends", trends.draw, Extent.COMMUNITY, is_live=True),
        "compare": Page("Compare", compare.draw, Extent.COMMUNITY),
        "moves": Page("Moves", moves.draw, Extent.COMMUNITIES),
    },
    {"audit": Page("Audit", audit.draw, Extent.COMMUNITIES)},
]


def main() -> None:
    """Draws the page at the browser's address.

    Streamlit is given this function and not the file, or it would run `pages/` as scripts.
    """
    st.set_page_config(page_icon=str(_ASSETS / "icon.svg"), layout="wide")
    pages = [
        st.Page(partial(show, path), title=f"{page.title} · Rejoinder", url_path=path)
        for section in SECTIONS
        for path, page in section.items()
    ]
    home = st.Page(partial(show, "overview"), title="Rejoinder", url_path="home", default=True)
    st.navigation([home, *pages], position="hidden").run()


def show(path: str) -> None:
    if path == "thread" and "thread" not in st.query_params:
        path = "threads"
    (section,) = (section for section in SECTIONS if path in section)
    firsts = [next(iter(each.items())) for each in SECTIONS]
    links = [Link(first, page.title) for first, page in firsts]
    st.html(_ASSETS / "style.css")
    logo = (_ASSETS / "logo.svg").read_text("utf-8")
    st.html(markup.menu(logo, links, links[SECTIONS.index(section)]))
    frame.stale_banner()
    frame.show(path, section)
