"""Charts of the frames that `rejoinder.trends` gives."""

from dataclasses import dataclass

import altair as alt
import pandas as pd

from rejoinder.stances import ON_TOPIC
from rejoinder_dashboard.markup import STANCE_LABELS
from rejoinder_dashboard.palette import COLOURS, NEUTRAL, STANCE_COLOURS

DATE_FORMATS = {
    "hour": "%d %b %Y %H:00",
    "day": "%d %b %Y",
    "week": "%d %b %Y",
    "month": "%b %Y",
    "quarter": "%b %Y",
    "year": "%Y",
}
RAW, LIKE_FOR_LIKE = "Raw", "Length-standardised"

_AXIS_ROOM = 40  # the same in every chart, so that stacked charts line up
_COMMENTS_A_STRETCH, _MOST_STRETCHES = 5, 10
_STACKED = ("for", "other", "against")


@dataclass(frozen=True, slots=True)
class Timeline:
    """The time axis that a page's charts share. A bucket is drawn at its start, with its label."""

    width: str
    starts: pd.Series
    bucket: pd.Timedelta

    @classmethod
    def of(cls, points: pd.DataFrame, width: str) -> "Timeline":
        return cls(width, points["start"], (points["end"] - points["start"]).min())

    def x(self, field: str, ticks: int, labels: bool = True) -> alt.X:
        first, last = self.starts.min(), self.starts.max()
        domain = [_instant(first - self.bucket / 2), _instant(last + self.bucket / 2)]
        scale = alt.Scale(type="utc", domain=domain)
        axis = alt.Axis(
            format=DATE_FORMATS[self.width], labels=labels, grid=False, labelOverlap=True
        )
        if (last - first) / self.bucket < 2 * ticks:
            axis["values"] = [_instant(start) for start in self.starts]
        else:
            axis["tickCount"] = ticks
        return alt.X(f"{field}:T", title=None, axis=axis, scale=scale)

    def label(self, starts: pd.Series) -> pd.Series:
        return pd.Series(starts.dt.strftime(DATE_FORMATS[self.width]))


def responsiveness(
    raw: pd.DataFrame, standardised: pd.DataFrame, timeline: Timeline
) -> alt.LayerChart:
    nudge = timeline.bucket / 40  # so that one interval does not hide the other
    points = pd.concat(
        [
            raw.assign(series=RAW, moment=raw["start"] - nudge),
            standardised.assign(series=LIKE_FOR_LIKE, moment=standardised["start"] + nudge),
        ],
        ignore_index=True,
    )
    scale = alt.Scale(domain=[RAW, LIKE_FOR_LIKE], range=[COLOURS["responsiveness"], NEUTRAL])
    legend = alt.Legend(
        title=None, orient="top", symbolOpacity=1, symbolType="circle", symbolStrokeWidth=0
    )
    colour = alt.Color("series:N", scale=scale, legend=legend)
    # A tight axis would make noise look like news.
    low, high = points[["value", "low"]].min().min(), points[["value", "high"]].max().max()
    domain = (max(low - 0.1, 0), min(high + 0.1, 1))
    return _series(points, timeline, colour, ".2f", domain, ticks=8).properties(height=270)


def share(points: pd.DataFrame, timeline: Timeline, colour: str, ticks: int) -> alt.LayerChart:
    top = max(points[["value", "high"]].max().max() * 1.05, 0.1)
    named = points.assign(series=RAW, moment=points["start"])
    encoding = alt.Color("series:N", scale=alt.Scale(range=[colour]), legend=None)
    return _series(named, timeline, encoding, ".0%", (0, min(top, 1)), ticks).properties(height=190)


def volume(points: pd.DataFrame, timeline: Timeline) -> alt.Chart:
    half = timeline.bucket * 0.4
    bars = points.assign(
        left=points["start"] - half,
        right=points["start"] + half,
        when=timeline.label(points["start"]),
    )
    chart: alt.Chart = (
        alt.Chart(bars, height=80)
        .mark_rect(color=NEUTRAL, stroke=NEUTRAL, opacity=0.4)
        .encode(
            timeline.x("left", ticks=8, labels=False),
            alt.X2("right:T"),
            alt.Y("comments:Q", title=None, axis=_value_axis("~s", ticks=2)),
            alt.Y2Datum(0),
            tooltip=["when:N", "comments:Q", "threads:Q"],
        )
    )
    return chart


def stances(comments: pd.DataFrame) -> alt.Chart:
    """The mix of stances in each stretch of a thread. Stretches hold equal numbers of comments."""
    stretches = min(max(len(comments) // _COMMENTS_A_STRETCH, 1), _MOST_STRETCHES)
    ordered = comments.sort_values("created_at", ignore_index=True)
    ordered["stretch"] = ordered.index * stretches // len(ordered)
    starts = ordered.groupby("stretch")["created_at"].transform("min")
    ordered["when"] = (ordered["stretch"] + 1).astype(str) + starts.dt.strftime(". %d %b %H:%M")
    counts = ordered.value_counts(["stretch", "when", "stance"]).reset_index(name="comments")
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
            alt.Y("comments:Q", title=None, stack="normalize", axis=_value_axis(".0%", ticks=4)),
            alt.Color("stance:N", scale=scale, legend=alt.Legend(title=None, orient="top")),
            alt.Order("order:Q"),
            tooltip=["when:N", "stance:N", "comments:Q"],
        )
    )
    return chart


def _series(
    points: pd.DataFrame,
    timeline: Timeline,
    colour: alt.Color,
    number: str,
    domain: tuple[float, float],
    ticks: int,
) -> alt.LayerChart:
    def spell_interval(row: pd.Series) -> str:
        return (
            "too few threads"
            if pd.isna(row["low"])
            else f"{row['low']:{number}} to {row['high']:{number}}"
        )

    points = points.assign(
        when=timeline.label(points["start"]), interval=points.apply(spell_interval, axis=1)
    )
    y = {"title": None, "scale": alt.Scale(domain=domain), "axis": _value_axis(number, ticks=4)}
    base = alt.Chart(points).encode(timeline.x("moment", ticks), colour)
    values = base.encode(
        alt.Y("value:Q", **y),  # type: ignore[arg-type]
        tooltip=[
            "when:N",
            alt.Tooltip("value:Q", format=number),
            "interval:N",
            "comments:Q",
            "threads:Q",
        ],
    )
    supported, unsupported = "isValid(datum.low)", "!isValid(datum.low)"
    dashes = alt.StrokeDash("series:N", scale=alt.Scale(domain=[RAW, LIKE_FOR_LIKE]), legend=None)
    return alt.LayerChart(
        layer=[
            base.transform_filter(supported)
            .mark_rule(strokeWidth=7, opacity=0.25, strokeCap="round")
            .encode(alt.Y("low:Q", **y), alt.Y2("high:Q")),  # type: ignore[arg-type]
            # A line joins neighbours only, so a gap shows as a gap.
            values.mark_line(strokeWidth=2).encode(dashes, detail="stretch:N"),
            values.transform_filter(supported).mark_point(filled=True, size=60, opacity=1),
            values.transform_filter(unsupported).mark_point(size=45, opacity=1),
        ]
    )


def _value_axis(number: str, ticks: int) -> alt.Axis:
    return alt.Axis(format=number, tickCount=ticks, minExtent=_AXIS_ROOM, maxExtent=_AXIS_ROOM)


def _instant(moment: pd.Timestamp) -> alt.DateTime:
    """Spelled out, because Streamlit's Vega takes a count of milliseconds for a year."""
    year, month, day, hour, minute = moment.timetuple()[:5]
    return alt.DateTime(year=year, month=month, date=day, hours=hour, minutes=minute, utc=True)
