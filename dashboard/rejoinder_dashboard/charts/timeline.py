"""Charts of the frames that `rejoinder.trends` gives."""

import math
from dataclasses import dataclass
from typing import Any

import pandas as pd

from rejoinder.search import ABUSE_MEASURES
from rejoinder.trends import RESPONSIVENESS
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
from rejoinder_dashboard.palette import COLOURS, NEUTRAL, colour_of
from rejoinder_dashboard.scope import Scope

_DATE_FORMATS = {
    "hour": "%d %b %Y %H:00",
    "day": "%d %b %Y",
    "week": "%d %b %Y",
    "month": "%b %Y",
    "quarter": "%b %Y",
    "year": "%Y",
}
_RAW, _STANDARDISED = "As scored", "At equal length"
_HAS_INTERVAL = "isValid(datum.low)"
_FEW_TICKS = 3  # a chart with no more has no room for years, or for a mark's words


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

    def marked_dates(self) -> pd.DataFrame | None:
        """Gives those on the axis. A bucket is drawn around its start, so they stand half early."""
        if self.notes is None or self.notes.empty:
            return None
        first, last = self.starts.min(), self.starts.max() + self.bucket
        notes = self.notes[self.notes["at"].between(first, last)]
        placed = notes.assign(
            text=notes["text"].str.replace("\n", "; "),
            moment=notes["at"] - self.bucket / 2,
            date=notes["at"].dt.strftime("%d %b %Y"),
        )
        return placed if len(placed) else None

    def x(self, field: str, ticks: int, labels: bool = True) -> Spec:
        first, last = self.starts.min(), self.starts.max()
        domain = [_instant(first - self.bucket / 2), _instant(last + self.bucket / 2)]
        form = _DATE_FORMATS[self.width]
        if ticks <= _FEW_TICKS:
            form = form.replace("%d %b %Y", "%-d %b")
        axis: Spec = {"title": None, "format": form, "labels": labels, "grid": False}
        axis |= {"labelOverlap": True, "labelSeparation": 12, "labelBound": True}
        if (last - first) / self.bucket < 2 * ticks:
            axis["values"] = [_instant(start) for start in self.starts]
        else:
            axis["tickCount"] = ticks
        scale = {"type": "utc", "domain": domain}
        return {"field": field, "type": "temporal", "axis": axis, "scale": scale}

    def label(self, starts: pd.Series) -> pd.Series:
        return pd.Series(starts.dt.strftime(_DATE_FORMATS[self.width]))


def responsiveness(raw: pd.DataFrame, standardised: pd.DataFrame, timeline: Timeline) -> Spec:
    nudge = timeline.bucket / 16  # so that one interval does not hide the other
    points = pd.concat(
        [
            standardised.assign(series=_STANDARDISED, moment=standardised["start"] + nudge),
            raw.assign(series=_RAW, moment=raw["start"] - nudge),
        ],
        ignore_index=True,
    )
    points["url"] = timeline.urls(points, is_scored=True)
    points["listed"] = points["comments"]
    legend = {"orient": "top", "symbolOpacity": 1, "symbolType": "circle", "symbolStrokeWidth": 0}
    colour = colours("series", {_RAW: COLOURS[RESPONSIVENESS], _STANDARDISED: NEUTRAL}, legend)
    # A tight axis would make noise look like news.
    low, high = points[["value", "low"]].min().min(), points[["value", "high"]].max().max()
    domain = (max(-_rounded_up(0.05 - low, 0.1), 0), min(_rounded_up(high + 0.05, 0.1), 1))
    return _series(points, timeline, colour, ".2f", domain, ticks=8, height=270)


def share(points: pd.DataFrame, timeline: Timeline, tag: str, ticks: int) -> Spec:
    step, form = (0.01, ".1%") if tag in ABUSE_MEASURES else (0.05, ".0%")  # abuse is rare
    top = max(_rounded_up(points[["value", "high"]].max().max(), step), 2 * step)
    named = points.assign(
        series=_RAW,
        moment=points["start"],
        url=timeline.urls(points, tag=tag),
        listed=(points["value"] * points["comments"]).round().astype(int),
    )
    colour = colours("series", {_RAW: colour_of(tag)}, None)
    return _series(named, timeline, colour, form, (0, top), ticks, height=180)


def bars(points: pd.DataFrame, timeline: Timeline, urls: list[str], labels: bool = False) -> Spec:
    """Draws the column `comments`."""
    half = timeline.bucket * 0.4
    placed = points.assign(
        url=urls,
        left=points["start"] - half,
        right=points["start"] + half,
        when=timeline.label(points["start"]),
    )
    marks = layer(
        # The stroke keeps a bar in sight among hundreds.
        {"type": "rect", "color": NEUTRAL, "stroke": NEUTRAL, "opacity": 0.5, "clip": True},
        x=timeline.x("left", ticks=8, labels=labels),
        x2={"field": "right"},
        y=number("comments", axis=value_axis(",d", ticks=2) | {"tickMinStep": 1}),
        y2={"datum": 0},
        href=LINK,
        tooltip=[category("when"), number("comments", title="count"), number("threads")],
    )
    return chart(placed, 140 if labels else 80, marks)


def _series(
    points: pd.DataFrame,
    timeline: Timeline,
    colour: Spec,
    form: str,
    domain: tuple[float, float],
    ticks: int,
    height: int,
) -> Spec:
    intervals = [
        "too few threads" if math.isnan(low) else f"{low:{form}} to {high:{form}}"
        for low, high in zip(points["low"], points["high"], strict=True)
    ]
    points = points.assign(when=timeline.label(points["start"]), interval=intervals)
    y = {"scale": {"domain": domain}, "axis": value_axis(form, ticks=4)}
    x = timeline.x("moment", ticks)
    values = {"x": x, "y": number("value", **y), "color": colour}
    tooltip = [
        category("when"),
        number("value", format=form),
        category("interval"),
        number("comments"),
        number("threads"),
        number("listed", title="a click lists"),
    ]
    dot = {"type": "point", "opacity": 1, "size": 55 if len(points) < 15 * ticks else 25}
    dashes = {"condition": {"test": f"datum.series == '{_RAW}'", "value": [1, 0]}, "value": [4, 3]}
    layers = [
        layer(
            {"type": "rule", "strokeWidth": 6, "opacity": 0.22, "strokeCap": "round"},
            _HAS_INTERVAL,
            **values | {"y": number("low", **y), "y2": {"field": "high"}},
        ),
        # A line joins neighbours only, so a gap shows as a gap. It stands for no one bucket.
        layer({"type": "line"}, None, **values, strokeDash=dashes, detail=category("stretch")),
        *(
            layer(dot | fill, only, **values, href=LINK, tooltip=tooltip)
            for fill, only in (
                ({"filled": True}, _HAS_INTERVAL),
                ({"fill": "transparent"}, f"!{_HAS_INTERVAL}"),
            )
        ),
    ]
    if (notes := timeline.marked_dates()) is None:
        return chart(points, height, *layers)
    at = {"x": x, "tooltip": [category("date"), category("text")]}
    marks = [layer({"type": "rule", "strokeDash": [4, 3], "color": NEUTRAL}, None, **at)]
    if ticks > _FEW_TICKS:
        words = {"type": "text", "align": "left", "dx": 5, "y": 8, "limit": 240, "color": NEUTRAL}
        marks.append(layer(words | {"fontWeight": "bold"}, None, **at, text=category("text")))
    marks = [mark | {"data": {"name": "notes"}} for mark in marks]
    return chart(points, height, *marks, *layers, notes=notes)


def _rounded_up(value: float, step: float) -> float:
    """An axis that ends on a round number stays put while comments arrive."""
    return round(math.ceil(value / step - 1e-9) * step, 2)


def _instant(moment: pd.Timestamp) -> Spec:
    """Spells a time out, because Streamlit's Vega takes a count of milliseconds for a year."""
    parts = zip(("year", "month", "date", "hours", "minutes"), moment.timetuple(), strict=False)
    return {**dict(parts), "utc": True}
