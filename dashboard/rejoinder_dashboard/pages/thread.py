"""Thread: a map of the whole reply tree, and its posts with their results in plain words."""

from collections.abc import Sequence

import pandas as pd
import streamlit as st

from rejoinder.domain.post import COMMENT, UNKNOWN_TIME, bare_id
from rejoinder.domain.stance import ON_TOPIC
from rejoinder.wording import counted
from rejoinder_dashboard.address import AddressError
from rejoinder_dashboard.charts import reply_map, vega
from rejoinder_dashboard.charts.stances import COMMENTS_A_STRETCH, stances
from rejoinder_dashboard.components import controls, markup, posts
from rejoinder_dashboard.components.markup import Drawn, Link
from rejoinder_dashboard.components.tree import Place, at_places, is_comment, reading_order
from rejoinder_dashboard.visit import Visit

POSTS_A_PAGE = 200
_COLUMNS_ON_A_PHONE = 30  # a wider map scrolls


def draw(visit: Visit) -> None:
    thread_id, outline = _find_thread(visit)
    focus = _find(visit, outline, "comment", "name")
    branch = _find(visit, outline, "branch", "branch")
    if focus:
        branch = next(iter(outline["branch"][outline["name"] == focus].dropna()), None)
    places = reading_order(outline)
    comments = sum(is_comment(place.name) for place in places)
    urls = outline["url"][~outline["name"].map(is_comment)].dropna()
    st.html(
        markup.heading(
            visit.titles([thread_id])[thread_id],
            outline["subreddit"].iloc[0],
            counted(comments, "comment"),
            *(Drawn(markup.outside_link(url, "Open it on its site")) for url in urls),
        )
    )
    with st.container():
        if comments:
            _map(visit, outline, places, thread_id, branch)
        if not branch:
            _stances(visit, outline, thread_id)

    heading = markup.subheading("The whole thread", "hover over a tag for its meaning")
    if branch:
        in_branch = set(outline["name"][outline["branch"] == branch])
        places = [p for p in places if p.name in in_branch or not is_comment(p.name)]
        whole = Link(visit.here(branch=None, comment=None), "See the whole thread")
        heading = markup.subheading(f"One branch, of {counted(len(in_branch), 'comment')}", whole)
    first = next((number for number, place in enumerate(places) if place.name == focus), 0)
    part, pager = controls.pages(visit, "Posts", len(places), POSTS_A_PAGE, first)
    nodes = at_places(visit.comments.named([place.name for place in places[part]]), places[part])
    st.html(heading + pager)
    # An element for each branch, so that a new reply unfolds no other.
    with st.container(gap=None):
        for drawn in posts.branches(visit, nodes, focus or ""):
            st.html(drawn)
    if pager:
        st.html(pager)


def _find_thread(visit: Visit) -> tuple[str, pd.DataFrame]:
    asked = bare_id(visit.address.text("thread"))
    for thread_id in dict.fromkeys((asked, asked.lower())):
        if len(outline := visit.browser.outline(thread_id)):
            visit.address.pin("thread", thread_id)
            return thread_id, outline
    raise AddressError(f"This store has no thread “{asked}”.")


def _find(visit: Visit, outline: pd.DataFrame, parameter: str, column: str) -> str | None:
    if not (asked := bare_id(visit.address.text(parameter))):
        return None
    for comment_id in (asked, asked.lower()):
        if outline[column].eq(COMMENT + comment_id).any():
            visit.address.pin(parameter, comment_id)
            return COMMENT + comment_id
    raise AddressError(f"This thread has no {parameter} “{asked}”.")


def _map(
    visit: Visit, outline: pd.DataFrame, places: Sequence[Place], thread_id: str, branch: str | None
) -> None:
    with st.container(border=True, gap="xsmall"):
        words, box = st.columns([3, 1], vertical_alignment="center")
        with box:
            signal = controls.select(visit, "Colour by", "colour", reply_map.SIGNALS_MAPPED)
        dots = reply_map.dots(outline, places, signal)
        shared = " Neighbours share a dot here, which shows the highest of them."
        gathered = " Top-level comments without replies are gathered on the right."
        key = (
            "Each dot is a comment, below the one that it answers. A hollow one has no value. "
            "Click a dot to read its branch."
        )
        key += gathered * bool(dots["is_gathered"].any())
        key += shared * bool(dots["comments"].max() > 1)
        words.html(f"<b>The shape of the discussion</b>{markup.quiet(key)}")
        chart = reply_map.chart(dots, signal, visit.scope, thread_id, branch)
        with st.container(key="wide" if dots["x"].max() > _COLUMNS_ON_A_PHONE else None):
            vega.show(chart)


def _stances(visit: Visit, outline: pd.DataFrame, thread_id: str) -> None:
    on_topic = outline[outline["stance"].isin(ON_TOPIC) & (outline["created_at"] != UNKNOWN_TIME)]
    if len(on_topic) >= COMMENTS_A_STRETCH:
        with st.container(border=True, gap="xsmall"):
            st.markdown("**Where do the comments stand on the title's claim?**")
            chart = stances(on_topic, visit.scope.narrowed(thread_id=thread_id))
            vega.show(chart)
            st.caption(
                f"The {counted(len(on_topic), 'comment')} about the claim, in groups from first to "
                "last. It counts comments, not people, and single stances are often wrong."
            )
