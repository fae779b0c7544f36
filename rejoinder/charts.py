"""Trends, estimates and comparisons as Altair charts for a paper."""

from collections.abc import Mapping, Sequence
from textwrap import wrap
from typing import Any, cast

import altair as alt
import pandas as pd

from rejoinder.analysis.evidence import UNCORRECTED
from rejoinder.comparison import Comparison
from rejoinder.errors import RejoinderError
from rejoinder.estimates import Estimate
from rejoinder.trends import MIN_EFFECTIVE_THREADS, is_share

# Okabe and Ito's, which colour-blind readers can tell apart.
_COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#000000"]
_WIDTH = 480
_INTERVALS = (
    f"Intervals are 95%, clustered by thread, and need {MIN_EFFECTIVE_THREADS} effective threads."
)
_TREND_COLUMNS = ["start", "value", "low", "high", "stretch"]


def draw(result: object, title: str | None) -> alt.LayerChart:
    """Charts one result, or several of one kind, under a note on what the values rest on."""
    if isinstance(result, Mapping):
        named = {str(name): each for name, each in result.items()}
    else:
        results = result if isinstance(result, list | tuple) else [result]
        named = {getattr(each, "measure", ""): each for each in results}
        if len(named) < len(results):
            raise RejoinderError("Those results need names to tell them apart. Give a dict.")
    kinds = {type(each) for each in named.values()}
    if kinds == {pd.DataFrame} and all({*_TREND_COLUMNS} <= {*t} for t in named.values()):
        layers, notes = _trends(named), [f"{UNCORRECTED}."]
    elif kinds in ({Estimate}, {Comparison}):
        notes = [each.note if each.is_corrected else f"{UNCORRECTED}." for each in named.values()]
        if any(each.is_corrected for each in named.values()):
            named = {name + " (uncorrected)" * (not r.is_corrected): r for name, r in named.items()}
        layers = _points(named)
    else:
        raise RejoinderError(
            "That cannot be charted. Give results of one kind: "
            "from `trends.trend`, from `estimate` or from `compare`."
        )
    lines = [line for note in (*dict.fromkeys(notes), _INTERVALS) for line in wrap(note, 95)]
    heading = alt.Title(title or " ", subtitle=lines, anchor="start", subtitleColor="#555")
    return cast(alt.LayerChart, alt.layer(*layers, title=heading, width=_WIDTH))


def _trends(trends: Mapping[str, pd.DataFrame]) -> list[Any]:
    measures = list(dict.fromkeys(trend.attrs.get("measure", "") for trend in trends.values()))
    points = pd.concat(trend[_TREND_COLUMNS].assign(name=name) for name, trend in trends.items())
    # A band must break where an interval is lacking, as a line does at a gap.
    points["band"] = (points["low"].isna() | points["stretch"].diff().ne(0)).cumsum()
    legend = alt.Legend(title=None) if len(trends) > 1 else None
    base = alt.Chart(points).encode(
        x=alt.X("start:T", title=None, scale=alt.Scale(type="utc"), axis=alt.Axis(tickCount=6)),
        color=alt.Color("name:N", scale=alt.Scale(range=_COLOURS), legend=legend),
    )
    y, low = (
        alt.Y(field, title=", ".join(measures), axis=_axis(measures))
        for field in ("value:Q", "low:Q")
    )
    bounded = base.transform_filter("isValid(datum.low)").encode(y=low, y2="high:Q")
    return [
        base.mark_line(point=True).encode(y=y, detail="stretch:N"),
        bounded.mark_area(opacity=0.15).encode(detail="band:N"),
        bounded.mark_rule(opacity=0.4),
    ]


def _points(results: Mapping[str, Estimate | Comparison]) -> list[Any]:
    rows = pd.DataFrame(
        [
            (name, r.value if isinstance(r, Estimate) else r.difference, r.low, r.high)
            for name, r in results.items()
        ],
        columns=["name", "value", "low", "high"],
    )
    measures = list(dict.fromkeys(each.measure for each in results.values()))
    are_differences = isinstance(next(iter(results.values())), Comparison)
    name = "The second less the first" if are_differences else ", ".join(measures)
    base = alt.Chart(rows, height=alt.Step(32)).encode(
        y=alt.Y("name:N", title=None, sort=[*results])
    )

    def along(field: str) -> alt.X:
        return alt.X(f"{field}:Q", title=name, axis=_axis(measures))

    zero = (
        alt.Chart(pd.DataFrame({"value": [0]}))
        .mark_rule(strokeDash=[4, 3])
        .encode(x=along("value"))
    )
    return [
        base.mark_point(filled=True, size=70, opacity=1, color=_COLOURS[0]).encode(
            x=along("value")
        ),
        base.mark_rule(size=2, color=_COLOURS[0]).encode(x=along("low"), x2="high:Q"),
        *[zero] * are_differences,
    ]


def _axis(measures: Sequence[str]) -> alt.Axis:
    return alt.Axis(format="~%" if all(name and is_share(name) for name in measures) else "~f")
