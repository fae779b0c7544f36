"""How a thread's stances move."""

from datetime import timedelta

import altair as alt
import pandas as pd

from rejoinder.domain.stance import ON_TOPIC
from rejoinder_dashboard.charts.timeline import value_axis
from rejoinder_dashboard.palette import STANCE_COLOURS, STANCE_LABELS
from rejoinder_dashboard.scope import Scope

COMMENTS_A_STRETCH, _MOST_STRETCHES = 10, 10
_STACKED = ("for", "other", "against")


def stances(comments: pd.DataFrame, thread: Scope) -> alt.Chart:
    """The mix of stances in each stretch of a thread. Stretches hold like numbers of comments."""
    stretches = min(len(comments) // COMMENTS_A_STRETCH, _MOST_STRETCHES)
    ordered = comments.sort_values("created_at", ignore_index=True)
    # Comments of one second stay together, so that a stretch is a period that a link can name.
    earlier = ordered["created_at"].rank(method="min").astype(int) - 1
    ordered["stretch"] = earlier * stretches // len(ordered)
    starts = ordered.groupby("stretch")["created_at"].transform("min")
    ordered["when"] = (ordered["stretch"] + 1).astype(str) + starts.dt.strftime(". %d %b %H:%M")
    counts = ordered.value_counts(["stretch", "when", "stance"]).reset_index(name="comments")
    times = ordered.groupby("stretch")["created_at"]
    since, before = times.min(), times.max() + timedelta(seconds=1)
    counts["url"] = [
        thread.listing(since=since[n], before=before[n], stance=s)
        for n, s in zip(counts["stretch"], counts["stance"], strict=True)
    ]
    counts["order"] = counts["stance"].map(_STACKED.index)
    counts["stance"] = counts["stance"].map(STANCE_LABELS)
    scale = alt.Scale(
        domain=[STANCE_LABELS[s] for s in ON_TOPIC], range=[STANCE_COLOURS[s] for s in ON_TOPIC]
    )
    chart: alt.Chart = (
        alt.Chart(counts, height=220)
        .mark_bar()
        .encode(
            alt.X(
                "when:N",
                title=None,
                sort=alt.SortField("stretch"),
                axis=alt.Axis(labelAngle=0, labelOverlap=True),
            ),
            alt.Y("comments:Q", title=None, stack="normalize", axis=value_axis(".0%", ticks=4)),
            alt.Color("stance:N", scale=scale, legend=alt.Legend(title=None, orient="top")),
            alt.Order("order:Q"),
            href="url:N",
            tooltip=["when:N", "stance:N", "comments:Q"],
        )
    )
    return chart
