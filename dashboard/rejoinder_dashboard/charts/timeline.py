"""Charts of the frames that `rejoinder.trends` gives."""

from dataclasses import dataclass
from typing import Any

import altair as alt
import pandas as pd

from rejoinder.search import ABUSE_MEASURES
from rejoinder_dashboard.palette import COLOURS, NEUTRAL, tag_colour
from rejoinder_dashboard.scope import Scope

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


@dataclass(frozen=True, slots=True)
class Timeline:
    """The time axis that a page's charts share. A bucket is drawn at its start, with its label."""

    width: str
    starts: pd.Series
    bucket: pd.Timedelta
    scope: Scope
    notes: pd.DataFrame | None

    @classmethod
    def of(
        cls, points: pd.DataFrame, width: str, scope: Scope, notes: pd.DataFrame | None = None
    ) -> "Timeline":
        starts, bucket = points["start"], (points["end"] - points["start"]).min()
        return cls(width, starts, bucket, scope, notes)

    def urls(self, points: pd.DataFrame, **only: Any) -> list[str]:
        """Gives for each bucket the address that lists its comments."""
        since, before = self.scope.search.since, self.scope.search.before
        return [
            self.scope.listing(
                since=max(start, since or start), before=min(end, before or end), **only
            )
            for start, end in zip(points["start"], points["end"], strict=True)
        ]

    def marks(self, ticks: int, labelled: bool) -> list[alt.Chart]:
        """A bucket is drawn around its start, so a date stands half a bucket early."""
        if self.notes is None or not any(is_shown := list(map(self._is_shown, self.notes["at"]))):
            return []
        notes = self.notes[is_shown]
        placed = notes.assign(
            text=notes["text"].str.replace("\n", "; "),
            moment=notes["at"] - self.bucket / 2,
            date=notes["at"].dt.strftime("%d %b %Y"),
        )
        base = alt.Chart(placed).encode(self.x("moment", ticks), tooltip=["date:N", "text:N"])
        words = base.mark_text(align="left", dx=5, y=8, limit=240, color=NEUTRAL, fontWeight="bold")
        return [
            base.mark_rule(strokeDash=[4, 3], color=NEUTRAL),
            *[words.encode(text="text:N")] * labelled,
        ]

    def _is_shown(self, at: pd.Timestamp) -> bool:
        return bool(self.starts.min() <= at <= self.starts.max() + self.bucket)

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
    points["url"] = timeline.urls(points, is_scored=True)
    points["listed"] = points["comments"]
    scale = alt.Scale(domain=[RAW, LIKE_FOR_LIKE], range=[COLOURS["responsiveness"], NEUTRAL])
    legend = alt.Legend(
        title=None, orient="top", symbolOpacity=1, symbolType="circle", symbolStrokeWidth=0
    )
    colour = alt.Color("series:N", scale=scale, legend=legend)
    # A tight axis would make noise look like news.
    low, high = points[["value", "low"]].min().min(), points[["value", "high"]].max().max()
    domain = (max(low - 0.1, 0), min(high + 0.1, 1))
    return _series(points, timeline, colour, ".2f", domain, ticks=8).properties(height=270)


def share(points: pd.DataFrame, timeline: Timeline, tag: str, ticks: int) -> alt.LayerChart:
    least_top, number = (0.02, ".1%") if tag in ABUSE_MEASURES else (0.1, ".0%")  # abuse is rare
    top = max(points[["value", "high"]].max().max() * 1.05, least_top)
    named = points.assign(
        series=RAW,
        moment=points["start"],
        url=timeline.urls(points, tag=tag),
        listed=(points["value"] * points["comments"]).round().astype(int),
    )
    colour = COLOURS.get(tag) or tag_colour(tag)
    encoding = alt.Color("series:N", scale=alt.Scale(range=[colour]), legend=None)
    return _series(named, timeline, encoding, number, (0, min(top, 1)), ticks).properties(
        height=190
    )


def bars(
    points: pd.DataFrame, timeline: Timeline, urls: list[str], labels: bool = False
) -> alt.Chart:
    """Of the column `comments`."""
    half = timeline.bucket * 0.4
    placed = points.assign(
        url=urls,
        left=points["start"] - half,
        right=points["start"] + half,
        when=timeline.label(points["start"]),
    )
    chart: alt.Chart = (
        alt.Chart(placed, height=130 if labels else 80)
        .mark_rect(color=NEUTRAL, stroke=NEUTRAL, opacity=0.4, clip=True)
        .encode(
            timeline.x("left", ticks=8, labels=labels),
            alt.X2("right:T"),
            alt.Y("comments:Q", title=None, axis=value_axis("~s", ticks=2)),
            alt.Y2Datum(0),
            href="url:N",
            tooltip=["when:N", alt.Tooltip("comments:Q", title="count"), "threads:Q"],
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
    y = {"title": None, "scale": alt.Scale(domain=domain), "axis": value_axis(number, ticks=4)}
    base = alt.Chart(points).encode(timeline.x("moment", ticks), colour)
    values = base.encode(
        alt.Y("value:Q", **y),  # type: ignore[arg-type]
        href="url:N",
        tooltip=[
            "when:N",
            alt.Tooltip("value:Q", format=number),
            "interval:N",
            "comments:Q",
            "threads:Q",
            alt.Tooltip("listed:Q", title="a click lists"),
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
            values.transform_filter(unsupported).mark_point(size=45, opacity=1, fill="transparent"),
            *timeline.marks(ticks, labelled=ticks > 3),
        ]
    )


def value_axis(number: str, ticks: int) -> alt.Axis:
    return alt.Axis(format=number, tickCount=ticks, minExtent=_AXIS_ROOM, maxExtent=_AXIS_ROOM)


def _instant(moment: pd.Timestamp) -> alt.DateTime:
    """Spelled out, because Streamlit's Vega takes a count of milliseconds for a year."""
    year, month, day, hour, minute = moment.timetuple()[:5]
    return alt.DateTime(year=year, month=month, date=day, hours=hour, minutes=minute, utc=True)
