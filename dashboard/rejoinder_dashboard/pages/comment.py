"""Comment: its rhetorical structure, with each unit's stance."""

import streamlit as st

from rejoinder.domain.post import COMMENT
from rejoinder_dashboard.address import AddressError
from rejoinder_dashboard.components import markup, posts, rst_tree
from rejoinder_dashboard.components.tree import as_listed
from rejoinder_dashboard.visit import Visit


def draw(visit: Visit) -> None:
    comment_id = visit.address.text("comment")
    if not (nodes := as_listed(visit.comments.named([COMMENT + comment_id]))):
        raise AddressError(f"This store has no comment “{comment_id}”.")
    (title,) = visit.titles([nodes[0].row["thread_id"]]).values()
    st.html(markup.heading(title, "How one comment is built") + posts.listed(visit, nodes))
    found = visit.reader.rhetoric(comment_id, visit.scope.model)
    if found is None:
        st.info(
            "This comment has no tree: it is deleted, not yet tagged, or from an earlier model."
        )
        return
    text, rhetoric = found
    st.html(markup.subheading("Its structure") + rst_tree.draw(text, rhetoric))
    if not rhetoric.unit_stances:
        st.caption("The title is unknown or makes no claim, so the units have no stance.")
    st.caption(
        "Each row is a unit, and each bracket names how its two parts relate. "
        "A solid line leads to a nucleus, which makes the point, and a dotted one to a satellite. "
        "Quotes, in « », are shortened. The comment's stance is not a vote of its units: "
        "it also rests on the comments above. A model drew this, and often errs."
    )
