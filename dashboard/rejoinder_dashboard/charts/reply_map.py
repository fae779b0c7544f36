"""A map of a whole reply tree: a dot for each comment, hanging below what it answers."""

import math
from collections.abc import Sequence
from urllib.parse import quote_plus

import numpy as np
import pandas as pd

from rejoinder.domain.post import bare_id
from rejoinder.domain.tags import SIGNALS, to_bits
from rejoinder.search import ABUSE
from rejoinder.trends import RESPONSIVENESS
from rejoinder_dashboard.charts import vega
from rejoinder_dashboard.charts.vega import LINK, Spec, category, layer, number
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

_SCALES = {RESPONSIVENESS: [PALE, "#0072c6"], "risk": [PALE, HEATING_UP]}
_TAGS = {signal.name: signal.tags for signal in SIGNALS}
# Comments share a dot beyond these, so that any thread fits and draws quickly.
_MOST_COLUMNS, _MOST_ROWS = 160, 24
_FEWEST_COLUMNS = 10
_ROOMY_COLUMNS = 40  # beyond these, the comments that nobody answered are gathered in a block
_WIDTH = 1000  # roughly, on a desk


def dots(outline: pd.DataFrame, places: Sequence[Place], signal: str) -> pd.DataFrame:
    """Lays a thread out. Where comments share a dot, the one with the most signal stands for it."""
    comments = pd.DataFrame([p for p in places if is_comment(p.name)], columns=Place._fields)
    comments = comments.merge(outline, on="name")
    # A first reply hangs straight down, and each further one starts a column.
    starts_column = comments["level"].diff() <= 0
    is_gathered = (comments["level"] == 0) & (comments["replies"] == 0)
    is_gathered &= starts_column.sum() > _ROOMY_COLUMNS
    columns = (comments["level"][~is_gathered].diff() <= 0).cumsum().reindex(comments.index)
    rows = _squeezed(comments["level"], _MOST_ROWS)
    if count := int(is_gathered.sum()):
        height = min(max(rows.max() + 1, math.isqrt(count)), _MOST_ROWS)
        left = 0 if is_gathered.all() else columns.max() + 2
        columns[is_gathered] = left + np.arange(count) // height
        rows[is_gathered] = np.arange(count) % height
    comments["x"], comments["y"] = _squeezed(columns.astype(int), _MOST_COLUMNS), rows + 1
    above = comments.set_index("name")[["x", "y"]].reindex(comments["parent"]).fillna(0)
    comments[["above_x", "above_y"]] = above.to_numpy(int)
    comments["is_gathered"] = is_gathered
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
) -> Spec:
    """Draws `dots`. A click opens a comment in its branch, and the open branch stands out."""
    thread = scope.url("thread", thread=thread_id, colour=signal)
    urls = [f"{thread}&comment={quote_plus(bare_id(name))}" for name in laid_out["name"]]
    columns, rows = max(int(laid_out["x"].max()) + 1, _FEWEST_COLUMNS), int(laid_out["y"].max())
    row_height = max(min(240 // rows, 30), 13)
    area = max(min(_WIDTH / columns, row_height - 3, 20), 6) ** 2
    place = ["x", "y", "above_x", "above_y", "is_gathered"]
    shown = laid_out[[*place, "value", "speaker", "comments"]].assign(
        url=urls,
        said=laid_out["excerpt"].fillna("(no text)"),
        emphasis=np.where(laid_out["branch"] == branch, 1.0, 0.3) if branch else 1.0,
        # Size says what colour does, on either theme and to any eye.
        area=area * (0.3 + 0.7 * laid_out["strength"].astype(float).fillna(0)),
    )
    exact = {"nice": False, "zero": False}
    across = {"scale": {"domain": [-0.6, columns - 0.4], **exact}, "axis": None}
    down = {"scale": {"domain": [rows + 0.6, -0.2], **exact}, "axis": None}
    x, y = number("x", **across), number("y", **down)
    value = number("value", format=".2f") if signal in _SCALES else category("value")
    dot = {
        "x": x,
        "y": y,
        "opacity": number("emphasis", scale=None),
        "size": number("area", scale=None),
        "href": LINK,
        "tooltip": [
            category("speaker"),
            category("said", title="begins"),
            value | {"title": signal},
            number("comments", title="comments at this dot"),
        ],
    }
    line = {"type": "rule", "color": NEUTRAL, "strokeWidth": 0.7, "aria": False}
    hollow = {"type": "point", "color": NEUTRAL, "fill": "transparent", "strokeWidth": 1.2}
    return vega.chart(
        shown,
        rows * row_height + 70,
        layer(
            line, "!datum.is_gathered", x=x, x2={"field": "above_x"}, y=number("above_y", **down)
        ),
        layer(line, "!datum.is_gathered", x=x, y=y, y2={"field": "above_y"}),
        layer({"type": "circle"}, "isValid(datum.value)", **dot, color=_colour(signal)),
        layer(hollow, "!isValid(datum.value)", **dot),
    )


def _colour(signal: str) -> Spec:
    legend: Spec = {"title": None, "orient": "bottom", "offset": 4, "symbolOpacity": 1}
    if signal in _SCALES:
        legend |= {"gradientThickness": 6, "gradientOpacity": 1, "values": [0, 0.5, 1]}
        return number("value", scale={"domain": [0, 1], "range": _SCALES[signal]}, legend=legend)
    if signal == "stance":
        colours = {STANCE_LABELS[stance]: colour for stance, colour in STANCE_COLOURS.items()}
    else:
        colours = {MEASURES[signal]: COLOURS[signal], "None": PALE}
    return vega.colours("value", colours, legend)
