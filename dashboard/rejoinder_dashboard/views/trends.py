"""Trends: how one subreddit's discussions change over time."""

from datetime import datetime, timedelta

import pandas as pd
import streamlit as st

from rejoinder import trends
from rejoinder.records import Gap
from rejoinder.store.reader import Reader
from rejoinder.tagset import SIGNALS, TAG_NAMES, TAGS
from rejoinder.trends import MIN_EFFECTIVE_THREADS, RESPONSIVENESS, STANDARDISED
from rejoinder.wording import counted
from rejoinder_dashboard import charts, markup
from rejoinder_dashboard.charts import Timeline
from rejoinder_dashboard.frame import choose, live_page
from rejoinder_dashboard.palette import COLOURS, tag_colour

_PERIOD_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}
_LABELS = {RESPONSIVENESS: "Responsiveness"} | {signal.name: signal.label for signal in SIGNALS}
_MOVERS_SHOWN = 6


@live_page
def page(reader: Reader, version: str, subreddits: pd.DataFrame) -> None:
    title, *boxes = st.columns([5, 3, 2, 2], vertical_alignment="bottom")
    with boxes[0]:
        subreddit = choose("Subreddit", "subreddit", list(subreddits["subreddit"]))
    with boxes[1]:
        period = choose("Period", "period", ["automatic", "all", *_PERIOD_DAYS], _spell_period)
    with boxes[2]:
        width = choose("A point for each", "width", ["automatic", *trends.WIDTHS], str.capitalize)

    last_hour = subreddits.set_index("subreddit")["last_hour"][subreddit]
    days = _PERIOD_DAYS.get(period)
    since = last_hour + timedelta(days=-days, hours=1) if days else None
    rollup = reader.rollup(subreddit, since, version)
    # Notes come and go inside containers that stay, or all below them would be drawn anew.
    stragglers = st.container()
    if period == "automatic":
        everything, rollup = rollup, trends.without_stragglers(rollup)
        if left_out := everything["comments"].sum() - rollup["comments"].sum():
            stragglers.caption(
                f"Left out: {counted(left_out, 'much older comment')}. All time shows them."
            )
    if width == "automatic":
        width = trends.choose_width(rollup)
    volume = trends.trend(rollup, SIGNALS[0].name, width)
    timeline = Timeline.of(volume, width)

    size = f"{counted(rollup['comments'].sum(), 'comment')} in "
    size += counted(rollup["thread_id"].nunique(), "thread")
    dates = f"{rollup['hour'].min():%d %b %Y} to {last_hour:%d %b %Y}, UTC"
    title.html(markup.heading(f"r/{subreddit}", f"{size} · {dates}"))
    st.html(markup.figures(_figure(rollup, measure) for measure in _LABELS))
    with st.container():
        _gaps(reader.gaps(subreddit), rollup["hour"].min())
    _responsiveness(rollup, volume, timeline)
    _signals(rollup, timeline)
    left, right = st.columns(2, border=True)
    with left:
        _single_tag(rollup, timeline)
    with right:
        _movers(reader, subreddit, rollup, timeline)
    st.caption(
        f"Tags are given by model {version}, and some are wrong. Read a thread before you act."
    )


def _spell_period(period: str) -> str:
    return {"automatic": "Automatic", "all": "All time"}.get(period, f"Latest {period}")


def _number(measure: str) -> str:
    return ".2f" if measure == RESPONSIVENESS else ".0%"


def _figure(rollup: pd.DataFrame, measure: str) -> tuple[str, str, str, str]:
    value, note, number = "–", "no comment could be scored", _number(measure)
    for row in trends.overall(rollup, measure).to_dict("records"):
        value = format(row["value"], number)
        interval = f"95% interval {row['low']:{number}} to {row['high']:{number}}"
        note = "too few threads for an interval" if pd.isna(row["low"]) else interval
    return _LABELS[measure], value, note, COLOURS[measure]


def _gaps(gaps: list[Gap], since: datetime) -> None:
    def spell(gap: Gap) -> str:
        start = f"{gap.started_at:%d %b %Y %H:%M} to" if gap.started_at else "before"
        return f"{start} {gap.ended_at:%d %b %Y %H:%M}"

    if shown := [gap for gap in gaps if gap.ended_at >= since]:
        st.warning(
            f"Collection has {counted(len(shown), 'gap')} in this period, where the charts rest on "
            f"fewer comments than were written. Latest: {'; '.join(map(spell, shown[-3:]))} (UTC)."
        )


def _responsiveness(rollup: pd.DataFrame, volume: pd.DataFrame, timeline: Timeline) -> None:
    raw = trends.trend(rollup, RESPONSIVENESS, timeline.width)
    with st.container(border=True, gap="xsmall"):
        st.markdown("**Do replies take up what they answer?**")
        st.caption(
            "Responsiveness runs from 0 (ignores its parent) to 1 (takes up its main point). Long "
            "replies score higher, so the dashed line holds length at this subreddit's usual mix. "
            "A low score is not a warning: jokes score low too."
        )
        if raw.empty:
            st.info(
                "No comment here has a known parent, so none is scored. "
                "Replay the submissions' dump too."
            )
        else:
            standardised = trends.trend(rollup, STANDARDISED, timeline.width)
            st.altair_chart(charts.responsiveness(raw, standardised, timeline), width="stretch")
        st.altair_chart(charts.volume(volume, timeline), width="stretch")
        st.caption(f"Grey bars count comments for each {timeline.width}. {_interval_note(raw)}")


def _interval_note(points: pd.DataFrame) -> str:
    unsupported = points["low"].isna().sum()
    shaded = "Shading is a 95% interval, clustered by thread. " * bool(unsupported < len(points))
    hollow = (
        f"Hollow points ({unsupported:,} of {len(points):,}) have no interval: they rest on fewer "
        f"than {MIN_EFFECTIVE_THREADS} effective threads, so one thread can move them."
    )
    return shaded + hollow * bool(unsupported)


def _signals(rollup: pd.DataFrame, timeline: Timeline) -> None:
    for column, signal in zip(st.columns(len(SIGNALS), border=True), SIGNALS, strict=True):
        tags = ", ".join(sorted(TAGS[name].label.lower() for name in signal.tags))
        column.markdown(f"**{signal.label}**", help=f"The share of comments tagged: {tags}.")
        points = trends.trend(rollup, signal.name, timeline.width)
        column.altair_chart(
            charts.share(points, timeline, COLOURS[signal.name], 3), width="stretch"
        )


def _single_tag(rollup: pd.DataFrame, timeline: Timeline) -> None:
    tag = choose(
        "Share of comments with a tag", "tag", TAG_NAMES, lambda t: f"{TAGS[t].label} ({t})"
    )
    points = trends.trend(rollup, tag, timeline.width)
    st.altair_chart(charts.share(points, timeline, tag_colour(tag), 5), width="stretch")
    st.caption(TAGS[tag].definition)


def _movers(reader: Reader, subreddit: str, rollup: pd.DataFrame, timeline: Timeline) -> None:
    measure = choose("Threads that moved the line", "moved", list(_LABELS), _LABELS.__getitem__)
    movers = trends.movers(rollup, measure, timeline.width).head(_MOVERS_SHOWN)
    titles = reader.titles(list(movers["thread_id"]))
    number = _number(measure)
    rows = (
        (
            {"subreddit": subreddit, "thread": row["thread_id"]},
            titles.get(row["thread_id"], f"Thread {row['thread_id']}"),
            (row["when"], f"{row['comments']:,}", f"{row['pull']:+{number}}"),
        )
        for row in movers.assign(when=timeline.label(movers["start"])).to_dict("records")
    )
    st.html(markup.thread_table(("Thread", "When", "Comments", "Pull on its point"), rows))
