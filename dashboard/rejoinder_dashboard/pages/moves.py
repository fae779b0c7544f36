"""Moves: which tags follow which."""

import streamlit as st

from rejoinder_dashboard.charts import vega
from rejoinder_dashboard.charts.moves import grid
from rejoinder_dashboard.components import chips, controls, markup
from rejoinder_dashboard.components.markup import Link
from rejoinder_dashboard.visit import Visit

_FEWEST_REPLIES = 5
_LISTED = 12


def draw(visit: Visit) -> None:
    controls.heading(visit, "Which moves follow which", "A parent's tag against its reply's")
    with controls.row():
        controls.scope(visit)
    moves = visit.comments.moves(visit.scope.search)
    moves = moves[moves["replies"] >= _FEWEST_REPLIES]
    if moves.empty:
        st.info(f"No pair of tags has {_FEWEST_REPLIES} replies yet. Try a longer period.")
        return
    with st.container(key="wide"):
        vega.show(grid(moves, visit.scope, visit.card))
    st.caption(
        f"How much more often a reply has a tag under such a parent than under any. A cell needs "
        f"{_FEWEST_REPLIES} replies; click it to read them. ⚠ marks a tag that the model is weak "
        "at. The model sees a parent's tags when it tags the reply, which strengthens these links."
    )
    # By the replies beyond those expected, so that a rare pair's chance does not lead.
    strongest = moves.assign(excess=moves["replies"] * (1 - 1 / moves["lift"])).nlargest(
        _LISTED, "excess"
    )
    rows = (
        (
            Link(
                visit.scope.listing(parent_tag=row["parent_tag"], tag=row["reply_tag"]),
                " → ".join(
                    chips.spell(visit.card, row[side]) for side in ("parent_tag", "reply_tag")
                ),
            ),
            f"{row['replies']:,}",
            f"{row['share']:.0%}",
            f"{row['lift']:.1f}",
        )
        for row in strongest.to_dict("records")
    )
    st.html(
        markup.table(("Parent → reply", "Replies", "Of such a parent's", "Times as often"), rows)
    )
