"""Threads: every thread with a comment in the period."""

from typing import cast

import streamlit as st

from rejoinder.store.browsing import ThreadOrder
from rejoinder.wording import counted, when
from rejoinder_dashboard.components import controls, markup
from rejoinder_dashboard.components.markup import Cell, Link
from rejoinder_dashboard.components.tree import Row, rows_of
from rejoinder_dashboard.visit import Visit

_A_PAGE = 40
_ORDERS = {
    "latest": "The latest comment",
    "comments": "Most comments",
    "hostile": "Most hostile comments",
    "abusive": "Most abusive comments",
}
_HEADER = ("Thread", "Community", "Comments", "Hostile", "Abusive", "Responsiveness", "Latest")


def draw(visit: Visit) -> None:
    title = st.container()
    with controls.row():
        controls.scope(visit)
        order = controls.select(visit, "First", "order", _ORDERS)
    threads = visit.browser.count_threads(visit.scope.search)
    with title:
        controls.heading(visit, "Threads", counted(threads, "thread"))
    if not threads:
        st.info("No thread has a comment in this period. Choose another.")
        return
    part, pager = controls.pages(visit, "Threads", threads, _A_PAGE)
    found = visit.browser.threads(visit.scope.search, cast(ThreadOrder, order), part)
    titles = visit.titles(found["thread_id"])

    def cells(row: Row) -> list[Cell]:
        thread = visit.scope.narrowed(thread_id=row["thread_id"], untagged_too=True)

        def count(column: str, tag: str | None) -> Cell:
            return Link(thread.listing(tag=tag), f"{row[column]:,}") if row[column] else "0"

        return [
            Link(visit.scope.url("thread", thread=row["thread_id"]), titles[row["thread_id"]]),
            row["subreddit"],
            count("comments", None),
            count("hostile", "hostile"),
            count("abusive", "abuse") if row["checked"] else "–",
            "–" if row["responsiveness"] is None else f"{row['responsiveness']:.2f}",
            when(row["latest"]),
        ]

    st.html(markup.table(_HEADER, map(cells, rows_of(found))) + pager)
    st.caption("The figures are of the comments in this period. A title opens its whole thread.")
