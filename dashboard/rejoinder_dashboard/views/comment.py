"""Comment: its rhetorical structure, with each unit's stance."""

import streamlit as st

from rejoinder_dashboard.components import markup, posts, rst_tree
from rejoinder_dashboard.frame import Shown, still_page


@still_page
def page(shown: Shown) -> None:
    comment_id, thread_id = (st.query_params.get(key, "") for key in ("comment", "thread"))
    title = shown.reader.titles([thread_id]).get(thread_id, "A comment")
    st.html(markup.heading(title, "How one comment is built"))
    st.html(markup.link("thread", st.query_params.to_dict(), "See it in its branch"))
    found = shown.reader.rhetoric(comment_id, shown.version)
    if found is None:
        st.info(
            "This comment has no tree: it is deleted, not yet tagged, or from an earlier model."
        )
        return
    text, rhetoric = found
    if rhetoric.unit_stances and rhetoric.position:
        st.html(posts.position_chips(rhetoric.position))
    else:
        st.caption("The title is unknown or makes no claim, so the units have no stance.")
    st.caption(
        "Each row is a unit, and each bracket names how its two parts relate. "
        "A solid line leads to a nucleus, which makes the point, and a dotted one to a satellite. "
        "Quotes, in « », are shortened. The comment's stance is not a vote of its units: "
        "it also rests on the comments above. A model drew this, and often errs."
    )
    st.html(rst_tree.draw(text, rhetoric))
