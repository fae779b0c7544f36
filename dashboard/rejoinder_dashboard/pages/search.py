"""Search: the comments behind a figure, or with some text, tag or date."""

import streamlit as st

from rejoinder.wording import counted
from rejoinder_dashboard.address import ANY
from rejoinder_dashboard.components import chips, controls, posts
from rejoinder_dashboard.components.tree import as_listed
from rejoinder_dashboard.palette import STANCE_LABELS
from rejoinder_dashboard.scope import AMONG, MARKS, REMOVED
from rejoinder_dashboard.visit import Visit

_A_PAGE = 50


def draw(visit: Visit) -> None:
    search, count = visit.scope.search, visit.browser.count(visit.scope.search)
    controls.heading(visit, "Search", f"{counted(count, 'comment')}, the newest first")
    marks = {ANY: "Any"} | {name: chips.spell(visit.card, name) for name in MARKS}
    with controls.row():
        controls.text("Text", "text", search.text)
        controls.scope(visit)
        controls.select(visit, "Tag", "with", marks | {REMOVED: "Removed"})
        controls.select(visit, "Its parent's tag", "parent_with", marks)
        controls.select(visit, "Stance", "stance", {ANY: "Any"} | STANCE_LABELS)
        controls.select(visit, "Among", "among", AMONG)
        controls.text("Thread's id", "in_thread", search.thread_id)
    if not count:
        st.info("No comment matches. Loosen a filter, or try All time.")
        return
    if search.tag:
        st.caption(visit.card.describe(search.tag))
    part, pager = controls.pages(visit, "Comments", count, _A_PAGE)
    found = visit.comments.search(search, _A_PAGE, part.start)
    titles = visit.titles(found["thread_id"])
    st.html(pager + posts.listed(visit, as_listed(found), titles=titles) + pager)
