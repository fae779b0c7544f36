"""Search: the comments behind a chart, or with some text, tag or date."""

from dataclasses import replace

import streamlit as st

from rejoinder.domain.stance import STANCES
from rejoinder.domain.tags import SIGNALS, TAG_NAMES
from rejoinder.search import ABUSE_MEASURES
from rejoinder_dashboard.components import markup, posts
from rejoinder_dashboard.components.tree import as_listed
from rejoinder_dashboard.frame import Shown, still_page
from rejoinder_dashboard.palette import STANCE_LABELS
from rejoinder_dashboard.scope import ANY, choose, choose_scope, spell_tag

_A_PAGE = 50
_TAGS = (*ABUSE_MEASURES, *(signal.name for signal in SIGNALS), *TAG_NAMES)
_REMOVED = "removed"


@still_page
def page(shown: Shown) -> None:
    def spell(name: str) -> str:
        return {ANY: "Any", _REMOVED: "Removed"}.get(name) or spell_tag(shown.card, name)

    st.html(markup.heading("Search", "The newest comments first"))
    scope = choose_scope(shown, any_subreddit=True)
    with st.container(horizontal=True):
        text = st.text_input("Text", key="text", max_chars=200, bind="query-params")
        tag = choose("Tag", "with", [ANY, *_TAGS, _REMOVED], spell)
        parent_tag = choose("Its parent's tag", "parent_with", [ANY, *_TAGS], spell)
        stance = choose("Stance", "stance", [ANY, *STANCES], lambda s: STANCE_LABELS.get(s, "Any"))
        thread = st.text_input("Thread's id", key="in_thread", max_chars=100, bind="query-params")
    search = replace(
        scope,
        text=text.strip(),
        thread_id=thread.strip(),
        tag=tag if tag in _TAGS else None,
        is_removed=tag == _REMOVED,
        parent_tag=parent_tag if parent_tag in _TAGS else None,
        stance=stance if stance in STANCES else None,
    )

    listing = st.container()
    number = st.number_input("Page", 1, 10_000, key="page", width=160, bind="query-params")
    found = shown.comments.search(search, _A_PAGE + 1, (number - 1) * _A_PAGE)
    if found.empty:
        listing.info("No comment matches on this page. Loosen a filter, or try All time.")
        return
    first, more = (number - 1) * _A_PAGE + 1, " The next page has more." * (len(found) > _A_PAGE)
    found = found.head(_A_PAGE)
    quality = f" {shown.card.describe(search.tag)}" if search.tag else ""
    listing.caption(f"Matches {first:,} to {first + len(found) - 1:,}.{more}{quality}")
    listing.html(posts.draw(as_listed(found), shown.card, in_context=False))
