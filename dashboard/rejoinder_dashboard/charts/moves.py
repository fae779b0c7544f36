"""Which moves follow which."""

import altair as alt
import pandas as pd

from rejoinder.domain.model_card import ModelCard
from rejoinder.domain.tags import TAGS
from rejoinder_dashboard.scope import Scope


def grid(moves: pd.DataFrame, scope: Scope, card: ModelCard) -> alt.Chart:
    """Of the frame that `Comments.moves` gives."""
    names = {name: tag.label + " ⚠" * card.is_weak(name) for name, tag in TAGS.items()}
    pairs = zip(moves["parent_tag"], moves["reply_tag"], strict=True)
    cells = moves.assign(
        parent=moves["parent_tag"].map(names),
        reply=moves["reply_tag"].map(names),
        parent_quality=moves["parent_tag"].map(card.describe),
        reply_quality=moves["reply_tag"].map(card.describe),
        url=[scope.listing(parent_tag=p, tag=r) for p, r in pairs],
    )
    order = list(names.values())
    scale = alt.Scale(
        type="log",
        domain=[0.25, 1, 4],
        range=["#0072b2", "#c9cdd1", "#e69f00"],
        clamp=True,
        interpolate="lab",
    )
    legend = alt.Legend(title="Times as often", values=[0.25, 0.5, 1, 2, 4], format="~g")
    chart: alt.Chart = (
        alt.Chart(cells, height=220 + 22 * cells["parent"].nunique())
        .mark_rect(cornerRadius=2, stroke="transparent")
        .encode(
            alt.X(
                "reply:N",
                sort=order,
                title="The reply",
                axis=alt.Axis(labelAngle=-45, labelLimit=200, labelOverlap=False),
            ),
            alt.Y(
                "parent:N",
                sort=order,
                title="Its parent",
                axis=alt.Axis(labelLimit=200, labelOverlap=False),
            ),
            alt.Color("lift:Q", scale=scale, legend=legend),
            href="url:N",
            tooltip=[
                "parent:N",
                "reply:N",
                "replies:Q",
                alt.Tooltip("share:Q", format=".0%"),
                alt.Tooltip("lift:Q", format=".1f", title="times as often"),
                alt.Tooltip("parent_quality:N", title="the parent's tag"),
                alt.Tooltip("reply_quality:N", title="the reply's tag"),
            ],
        )
    )
    return chart
