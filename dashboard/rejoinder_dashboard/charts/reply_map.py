"""A map of a whole reply tree: a dot for each comment, hanging below what it answers."""

from collections.abc import Sequence

import altair as alt
import numpy as np
import pandas as pd

from rejoinder.domain.post import bare_id
from rejoinder.domain.tags import SIGNALS, to_bits
from rejoinder.search import ABUSE
from rejoinder.trends import RESPONSIVENESS
from rejoinder_dashboard.components.chips import MEASURES
from rejoinder_dashboard.components.tree import Place, is_comment
from rejoinder_dashboard.palette import (
    COLOURS,
    HEATING_UP,
    NEUTRAL,
    PALE,
    STANCE_COLOURS,
    STANCE_LABELS,
)
from rejoinder_dashboard.scope import Scope

SIGNALS_MAPPED = MEASURES | {"risk": "Risk of a quarrel", "stance": "Stance"}

_SCALES = {RESPONSIVENESS: ["#cfe3f1", "#075a8c"], "risk": [PALE, HEATING_UP]}
_TAGS = {signal.name: signal.tags for signal in SIGNALS}
# Comments share a dot beyond these, so that any thread fits and draws quickly.
_MOST_COLUMNS, _MOST_ROWS = 160, 24
_FEWEST_COLUMNS = 10
_WIDTH = 1000  # roughly, on a desk


def dots(outline: pd.DataFrame, places: Sequence[Place], signal: str) -> pd.DataFrame:
    """Lays a thread out. Where comments share a dot, the one with the most signal stands for it."""
    comments = pd.DataFrame([p for p in places if is_comment(p.name)], columns=Place._fields)
    comments = comments.merge(outline, on="name")
    # A first reply hangs straight down, and each further one starts a column.
    columns = (comments["level"].diff() <= 0).cumsum()
    comments["x"] = _squeezed(columns, _MOST_COLUMNS)
    comments["y"] = _squeezed(comments["level"], _MOST_ROWS) + 1
    above = comments.set_index("name")[["x", "y"]].reindex(comments["parent"]).fillna(0)
    comments[["above_x", "above_y"]] = above.to_numpy(int)
    comments["value"], comments["strength"] = _signal(comments, signal)
    comments["comments"] = comments.groupby(["x", "y"])["name"].transform("size")
    strongest = comments.sort_values("strength", ascending=False, kind="stable")
    return strongest.drop_duplicates(["x", "y"]).sort_index()


def _squeezed(places: pd.Series, most: int) -> pd.Series:
    return pd.Series(places * most // max(places.max() + 1, most))


def _signal(comments: pd.DataFrame, signal: str) -> tuple[pd.Series, pd.Series]:
    """Gives each comment's value, null where it is unknown, and its claim to be shown."""
    if signal in _SCALES:
        value = comments[signal].astype(float)
        return value, value
    if signal == "stance":
        return comments["stance"].map(STANCE_LABELS), comments["stance"].notna()
    if signal == ABUSE:
        has_it, is_known = comments["abuse"].notna(), comments["abuse_score"].notna()
    else:
        bits = comments["tag_bits"].astype(float)
        has_it, is_known = bits.fillna(0).astype(int) & to_bits(_TAGS[signal]) != 0, bits.notna()
    return has_it.map({True: MEASURES[signal], False: "None"}).where(is_known), has_it


def chart(
    laid_out: pd.DataFrame, signal: str, scope: Scope, thread_id: str, branch: str | None
) -> alt.LayerChart:
    """Draws `dots`. A click opens a comment in its branch, and the open branch stands out."""
    urls = [
        scope.url("thread", thread=thread_id, comment=bare_id(name), colour=signal)
        for name in laid_out["name"]
    ]
    shown = laid_out[["x", "y", "above_x", "above_y", "value", "speaker", "comments"]].assign(
        url=urls,
        said=laid_out["excerpt"].fillna("(no text)"),
        emphasis=np.where(laid_out["branch"] == branch, 1.0, 0.3) if branch else 1.0,
    )
    columns, rows = max(int(shown["x"].max()) + 1, _FEWEST_COLUMNS), int(shown["y"].max())
    row_height = max(min(240 // rows, 30), 13)
    diameter = max(min(_WIDTH / columns - 1.5, row_height - 4, 17), 5)
    across = alt.Scale(domain=[-0.6, columns - 0.4], nice=False, zero=False)
    down = alt.Scale(domain=[rows + 0.6, -0.2], nice=False, zero=False)
    x, y = alt.X("x:Q", scale=across, axis=None), alt.Y("y:Q", scale=down, axis=None)

    base = alt.Chart(shown)
    lines = base.mark_rule(color=NEUTRAL, strokeWidth=1, aria=False).encode(x, y)
    marks = base.encode(
        x,
        y,
        opacity=alt.Opacity("emphasis:Q", scale=None),
        href="url:N",
        tooltip=[
            "speaker:N",
            alt.Tooltip("said:N", title="begins"),
            alt.Tooltip("value", type="quantitative", format=".2f", title=signal)
            if signal in _SCALES
            else alt.Tooltip("value:N", title=signal),
            alt.Tooltip("comments:Q", title="comments at this dot"),
        ],
    )
    size = diameter**2
    return alt.LayerChart(
        layer=[
            lines.encode(x2="above_x:Q", y=alt.Y("above_y:Q", scale=down, axis=None)),
            lines.encode(y2="above_y:Q"),
            marks.transform_filter("isValid(datum.value)")
            .mark_circle(size=size, opacity=1)
            .encode(_colour(signal)),
            marks.transform_filter("!isValid(datum.value)").mark_point(
                size=size / 2, color=NEUTRAL, fill="transparent", strokeWidth=1.5
            ),
        ],
        height=rows * row_height + 90,
    )


def _colour(signal: str) -> alt.Color:
    legend = alt.Legend(title=None, orient="bottom", gradientThickness=8, symbolOpacity=1)
    if signal in _SCALES:
        scale = alt.Scale(domain=[0, 1], range=_SCALES[signal])
        return alt.Color("value:Q", scale=scale, legend=legend)
    if signal == "stance":
        colours = {STANCE_LABELS[stance]: colour for stance, colour in STANCE_COLOURS.items()}
    else:
        colours = {MEASURES[signal]: COLOURS[signal], "None": PALE}
    scale = alt.Scale(domain=list(colours), range=list(colours.values()))
    return alt.Color("value:N", scale=scale, legend=legend)
