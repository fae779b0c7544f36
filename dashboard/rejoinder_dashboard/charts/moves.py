"""Which moves follow which."""

import pandas as pd

from rejoinder.domain.model_card import ModelCard
from rejoinder.domain.tags import TAGS
from rejoinder_dashboard.charts.vega import LINK, Spec, category, chart, layer, number
from rejoinder_dashboard.scope import Scope

# The middle is a translucent grey, which recedes on either theme.
_SCALE = {
    "type": "log",
    "domain": [0.25, 1, 4],
    "range": ["#1584c4", "rgba(132, 146, 160, 0.18)", "#e69f00"],
    "clamp": True,
    "interpolate": "lab",
}
_LEGEND = {"title": "Times as often", "values": [0.25, 0.5, 1, 2, 4], "format": "~g"}
_AXIS = {"labelLimit": 200, "labelOverlap": False}
_SLANTED = {"orient": "top", "labelAngle": -45, "labelAlign": "left", "labelBaseline": "middle"}


def grid(moves: pd.DataFrame, scope: Scope, card: ModelCard) -> Spec:
    """Draws the frame that `Comments.moves` gives, with a cell for each pair of tags."""
    names = {name: tag.label + " ⚠" * card.is_weak(name) for name, tag in TAGS.items()}
    qualities = {name: card.describe(name) for name in TAGS}
    pairs = zip(moves["parent_tag"], moves["reply_tag"], strict=True)
    cells = moves.assign(
        parent=moves["parent_tag"].map(names),
        reply=moves["reply_tag"].map(names),
        parent_quality=moves["parent_tag"].map(qualities),
        reply_quality=moves["reply_tag"].map(qualities),
        url=[scope.listing(parent_tag=p, tag=r) for p, r in pairs],
    )
    axis = {"sort": list(names.values()), "scale": {"paddingInner": 0.1}}
    marks = layer(
        {"type": "rect", "cornerRadius": 3},
        x=category("reply", title="The reply", axis=_AXIS | _SLANTED, **axis),
        y=category("parent", title="Its parent", axis=_AXIS, **axis),
        color=number("lift", scale=_SCALE, legend=_LEGEND),
        href=LINK,
        tooltip=[
            category("parent"),
            category("reply"),
            number("replies"),
            number("share", format=".0%"),
            number("lift", format=".1f", title="times as often"),
            category("parent_quality", title="the parent's tag"),
            category("reply_quality", title="the reply's tag"),
        ],
    )
    return chart(cells, 190 + 22 * cells["parent"].nunique(), marks)
