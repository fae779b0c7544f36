"""Best: branches where people converge, or answer each other well."""

import streamlit as st

from rejoinder.domain.post import bare_id
from rejoinder_dashboard.components import markup
from rejoinder_dashboard.components.markup import Link
from rejoinder_dashboard.frame import Shown, still_page, titles_of
from rejoinder_dashboard.scope import choose, choose_scope

_LISTED = 30
_WELL = 0.5
_KINDS = {"converging": "Someone comes closer", "responsive": "People answer each other well"}


@still_page
def page(shown: Shown) -> None:
    detail = (
        "Branches with at least three scored comments and two speakers, and no hostility or abuse"
    )
    st.html(markup.heading("The best exchanges", detail))
    left, right = st.columns([2, 1])
    with left:
        scope = choose_scope(shown, any_subreddit=True)
    with right:
        kind = choose("Where", "where", list(_KINDS), _KINDS.__getitem__)
    found = shown.comments.exchanges(scope)
    fits = found["converging"] > 0 if kind == "converging" else found["responsiveness"] >= _WELL
    best = found[fits].head(_LISTED)
    if best.empty:
        st.info("There is none in this period. Try the other kind, or a longer period.")
        return
    titles = titles_of(shown.reader, list(best["thread_id"]))
    rows = (
        (
            Link(
                "thread",
                {
                    "subreddit": row["subreddit"],
                    "thread": row["thread_id"],
                    "branch": bare_id(row["branch"]),
                },
                titles[row["thread_id"]],
            ),
            row["subreddit"],
            f"{row['comments']:,}",
            f"{row['converging']:,}",
            f"{row['responsiveness']:.2f}",
        )
        for row in best.to_dict("records")
    )
    st.html(
        markup.table(("Branch of", "Community", "Comments", "Come closer", "Responsiveness"), rows)
    )
    st.caption(f"Coming closer: {shown.card.describe('Convergence')}")
