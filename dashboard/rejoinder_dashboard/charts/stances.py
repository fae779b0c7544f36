"""How a thread's stances move."""

from datetime import timedelta

import pandas as pd

from rejoinder_dashboard.charts.vega import (
    LINK,
    Spec,
    category,
    chart,
    colours,
    layer,
    number,
    value_axis,
)
from rejoinder_dashboard.palette import STANCE_COLOURS, STANCE_LABELS
from rejoinder_dashboard.scope import Scope

COMMENTS_A_STRETCH, _MOST_STRETCHES = 10, 10
_STACKED = ("for", "other", "against")


def stances(comments: pd.DataFrame, thread: Scope) -> Spec:
    """Draws the mix of stances in each stretch of a thread. They hold like numbers of comments."""
    stretches = min(len(comments) // COMMENTS_A_STRETCH, _MOST_STRETCHES)
    ordered = comments.sort_values("created_at", ignore_index=True)
    # Comments of one second stay together, so that a stretch is a period that a link can name.
    earlier = ordered["created_at"].rank(method="min").astype(int) - 1
    ordered["stretch"] = earlier * stretches // len(ordered)
    counts = ordered.value_counts(["stretch", "stance"]).reset_index(name="comments")
    times = ordered.groupby("stretch")["created_at"]
    since, before = times.min(), times.max() + timedelta(seconds=1)
    counts["url"] = [
        thread.listing(since=since[n], before=before[n], stance=s)
        for n, s in zip(counts["stretch"], counts["stance"], strict=True)
    ]
    counts["order"] = counts["stance"].map(_STACKED.index)
    counts["stance"] = counts["stance"].map(STANCE_LABELS)
    counts["from"] = counts["stretch"].map(since.dt.strftime("%d %b %H:%M"))
    last = times.size().cumsum()
    places = (last - times.size() + 1).astype(str) + "–" + last.astype(str)
    counts["place"] = counts["stretch"].map(places)
    axis = {"title": None, "labelAngle": 0, "labelOverlap": True, "labelSeparation": 6}
    palette = {STANCE_LABELS[stance]: STANCE_COLOURS[stance] for stance in _STACKED}
    marks = layer(
        {"type": "bar"},
        x=category("place", sort={"field": "stretch", "op": "min"}, axis=axis),
        y=number("comments", stack="normalize", axis=value_axis(".0%", ticks=2)),
        color=colours("stance", palette, {"orient": "top", "symbolType": "circle"}),
        order=number("order"),
        href=LINK,
        tooltip=[category("from", title="from (UTC)"), category("stance"), number("comments")],
    )
    return chart(counts, 210, marks)
