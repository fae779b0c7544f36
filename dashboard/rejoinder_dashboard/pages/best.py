"""Best: branches where people converge, or answer each other well."""

import streamlit as st

from rejoinder.domain.post import bare_id
from rejoinder_dashboard.components import controls, markup
from rejoinder_dashboard.components.markup import Link
from rejoinder_dashboard.visit import Visit

_A_PAGE = 30
_WELL = 0.5
_KINDS = {"converging": "Someone comes closer", "responsive": "People answer each other well"}


def draw(visit: Visit) -> None:
    detail = "Branches with three scored comments, two speakers, and no hostility or abuse"
    controls.heading(visit, "The best exchanges", detail)
    with controls.row():
        controls.scope(visit)
        kind = controls.select(visit, "Where", "where", _KINDS)
    found = visit.comments.exchanges(visit.scope.search)
    fits = found["converging"] > 0 if kind == "converging" else found["responsiveness"] >= _WELL
    part, pager = controls.pages(visit, "Branches", int(fits.sum()), _A_PAGE)
    best = found[fits][part]
    if best.empty:
        st.info("There is none in this period. Try the other kind, or a longer period.")
        return
    titles = visit.titles(best["thread_id"])
    rows = (
        (
            Link(
                visit.scope.url("thread", thread=row["thread_id"], branch=bare_id(row["branch"])),
                titles[row["thread_id"]],
            ),
            row["subreddit"],
            f"{row['comments']:,}",
            f"{row['converging']:,}",
            f"{row['responsiveness']:.2f}",
        )
        for row in best.to_dict("records")
    )
    header = ("Branch of", "Community", "Comments in the period", "Come closer", "Responsiveness")
    st.html(markup.table(header, rows) + pager)
    st.caption(f"Coming closer: {visit.card.describe('Convergence')}")
