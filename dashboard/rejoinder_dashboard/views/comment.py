"""Comment: its rhetorical structure, with each unit's stance."""

import pandas as pd
import streamlit as st

from rejoinder.store.reader import Reader
from rejoinder_dashboard import markup, rst_tree
from rejoinder_dashboard.frame import live_page


@live_page
def page(reader: Reader, version: str, subreddits: pd.DataFrame) -> None:
    comment_id, thread_id = (st.query_params.get(key, "") for key in ("comment", "thread"))
    title = reader.titles([thread_id]).get(thread_id, "A comment")
    st.html(markup.heading(title, "How one comment is built"))
    st.html(markup.link("thread", st.query_params.to_dict(), "Back to the thread"))
    found = reader.rhetoric(comment_id, version)
    if found is None:
        st.info(
            "This comment has no tree: it is deleted, not yet tagged, or from an earlier model."
        )
        return
    text, rhetoric = found
    if rhetoric.unit_stances and rhetoric.position:
        st.html(markup.position_chips(rhetoric.position))
    else:
        st.caption("The title is unknown or makes no claim, so the units have no stance.")
    st.html(rst_tree.draw(text, rhetoric))
    st.caption(
        "Each row is a unit of the comment, and each bracket names how its two parts relate. "
        "A solid line leads to a nucleus, which carries the point, and a dotted one to a satellite. "
        "Quotes are shortened. A model drew this, and often errs."
    )
