"""Thread: the reply tree with tags in plain words, and how its stances move."""

import pandas as pd
import streamlit as st

from rejoinder.domain.post import COMMENT
from rejoinder.domain.stance import ON_TOPIC
from rejoinder.search import Search
from rejoinder.wording import counted
from rejoinder_dashboard.charts.stances import COMMENTS_A_STRETCH, stances
from rejoinder_dashboard.components import markup, posts
from rejoinder_dashboard.components.tree import at_places, reading_order
from rejoinder_dashboard.frame import Shown, live_page, titles_of
from rejoinder_dashboard.scope import automatic_start, choose, choose_start

POSTS_A_PAGE = 200


@live_page
def page(shown: Shown) -> None:
    left, right = st.columns([1, 3])
    with left:
        subreddit = choose("Community", "subreddit", list(shown.subreddits.index))
    with right:
        thread_id, title = _choose_thread(shown, subreddit)

    outline = shown.comments.outline(thread_id)
    tagged = counted(outline["is_tagged"].sum(), "tagged comment")
    st.html(
        markup.heading(
            title,
            f"{subreddit} · {tagged} · hover over a tag for its meaning",
        )
    )

    with st.container():
        is_in_branch = outline["branch"] == COMMENT + st.query_params.get("branch", "")
        if is_in_branch.any():
            outline, place = outline[is_in_branch], {"subreddit": subreddit, "thread": thread_id}
            st.html(markup.link("thread", place, "This is one branch. See the whole thread"))
        else:
            on_topic = outline[outline["stance"].isin(ON_TOPIC)]
            _stances(on_topic, Search(subreddits=(subreddit,), thread_id=thread_id))

    places = reading_order(outline)
    start = choose_start("Posts", len(places), POSTS_A_PAGE)
    places = places[start : start + POSTS_A_PAGE]
    nodes = at_places(shown.comments.named([place.name for place in places]), places)
    flags = {st.query_params.get("comment", "-"): "The comment that you came for"}
    st.html(posts.draw(nodes, shown.card, flags=flags))


def _stances(on_topic: pd.DataFrame, thread: Search) -> None:
    if len(on_topic) >= COMMENTS_A_STRETCH:
        with st.container(border=True, gap="xsmall"):
            st.markdown("**Where do the comments stand on the title's claim?**")
            st.altair_chart(stances(on_topic, thread), width="stretch")
            st.caption(
                f"The {counted(len(on_topic), 'comment')} about the claim, in equal groups from "
                "first to last (UTC). It counts comments, not people, and single stances are "
                "often wrong."
            )


def _choose_thread(shown: Shown, subreddit: str) -> tuple[str, str]:
    since = automatic_start(shown, subreddit)
    ids = list(shown.reader.threads(subreddit, version=shown.version, since=since)["thread_id"])
    # A link may lead to a thread too old for the list.
    asked = st.session_state.get("thread") or st.query_params.get("thread")
    if (
        asked
        and asked not in ids
        and shown.comments.outline(asked)["subreddit"].eq(subreddit).any()
    ):
        ids.append(asked)
    titles = titles_of(shown.reader, ids)
    # The box tells its options apart by their text, and titles recur.
    chosen = choose("Thread", "thread", ids, lambda i: f"{titles[i]} ({i})")
    return chosen, titles[chosen]
