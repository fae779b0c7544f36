"""Thread: the reply tree, with tags in plain words."""

import pandas as pd
import streamlit as st

from rejoinder.stances import ON_TOPIC
from rejoinder.store.reader import Reader
from rejoinder.wording import counted
from rejoinder_dashboard import charts, markup
from rejoinder_dashboard.frame import choose, live_page
from rejoinder_dashboard.tree import reading_order

POSTS_A_PAGE = 200


@live_page
def page(reader: Reader, version: str, subreddits: pd.DataFrame) -> None:
    left, right = st.columns([1, 3])
    with left:
        subreddit = choose("Subreddit", "subreddit", list(subreddits["subreddit"]))
    with right:
        thread_id, title = _choose_thread(reader, subreddit, version)

    thread = reader.thread(thread_id, version)
    tagged = counted(thread["tags"].notna().sum(), "tagged comment")
    st.html(markup.heading(title, f"r/{subreddit} · {tagged} · hover over a tag for its meaning"))

    with st.container():
        _stances(thread[thread["stance"].isin(ON_TOPIC)])

    nodes = reading_order(thread)
    start = 0
    if len(nodes) > POSTS_A_PAGE:
        starts = [str(first) for first in range(1, len(nodes) + 1, POSTS_A_PAGE)]
        with st.container(width=240):
            start = int(choose("Posts", "from", starts, lambda first: f"From {int(first):,}")) - 1
    place = st.query_params.to_dict() | {"subreddit": subreddit, "thread": thread_id}
    st.html(markup.reply_tree(nodes[start : start + POSTS_A_PAGE], place))


def _stances(on_topic: pd.DataFrame) -> None:
    if not on_topic.empty:
        with st.container(border=True, gap="xsmall"):
            st.markdown("**Where do the comments stand on the title's claim?**")
            st.altair_chart(charts.stances(on_topic), width="stretch")
            st.caption(
                f"The {counted(len(on_topic), 'comment')} about the claim, in equal groups from "
                "first to last (UTC). It counts comments, not people, and single stances are "
                "often wrong."
            )


def _choose_thread(reader: Reader, subreddit: str, version: str) -> tuple[str, str]:
    ids = list(reader.threads(subreddit, version=version)["thread_id"])
    # A link may lead to a thread too old for the list.
    asked = st.session_state.get("thread") or st.query_params.get("thread")
    if (
        asked
        and asked not in ids
        and reader.thread(asked, version)["subreddit"].eq(subreddit).any()
    ):
        ids.append(asked)
    known = reader.titles(ids)
    titles = {thread_id: known.get(thread_id, f"Thread {thread_id}") for thread_id in ids}
    # The box tells its options apart by their text, and titles recur.
    chosen = choose(
        "Thread", "thread", ids, lambda i: f"{known[i]} ({i})" if i in known else titles[i]
    )
    return chosen, titles[chosen]
