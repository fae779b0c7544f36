"""Trends: how one community's discussions change over time."""

import pandas as pd
import streamlit as st

from rejoinder import trends
from rejoinder.domain.abuse import ABUSE_KINDS, ABUSE_LABELS
from rejoinder.domain.post import UNKNOWN_TIME, Gap
from rejoinder.domain.tags import SIGNALS, TAG_NAMES, TAGS, labels
from rejoinder.search import ABUSE
from rejoinder.trends import MIN_EFFECTIVE_THREADS, RESPONSIVENESS, STANDARDISED
from rejoinder.wording import counted
from rejoinder_dashboard.charts import timeline as charts
from rejoinder_dashboard.charts import vega
from rejoinder_dashboard.charts.timeline import Timeline
from rejoinder_dashboard.components import chips, controls, marks, markup
from rejoinder_dashboard.components.chips import MEASURES
from rejoinder_dashboard.components.markup import Figure, Link
from rejoinder_dashboard.palette import COLOURS
from rejoinder_dashboard.scope import AUTOMATIC, Scope
from rejoinder_dashboard.visit import Visit

_WIDTHS = {width: width.capitalize() for width in (AUTOMATIC, *trends.WIDTHS)}
_MOVERS_SHOWN = 6


def draw(visit: Visit) -> None:
    title = st.container()
    with controls.row():
        controls.scope(visit)
        width = controls.select(visit, "A point for each", "width", _WIDTHS)
    search, (subreddit,) = visit.scope.search, visit.scope.search.subreddits
    rollup = visit.reader.rollup(subreddit, search.since, visit.scope.model, search.before)
    size = f"{counted(rollup['comments'].sum(), 'comment')} in "
    with title:
        controls.heading(visit, subreddit, size + counted(rollup["thread_id"].nunique(), "thread"))
    if rollup.empty:
        st.info("No comment has a time in this period. Choose another, or see Threads or Search.")
        return
    scope = visit.scope.narrowed(since=search.since or rollup["hour"].min())  # without the undated
    # Notes come and go inside a container that stays, or all below them would be drawn anew.
    with st.container():
        _caveats(visit, scope)
    if width == AUTOMATIC:
        width = trends.choose_width(rollup)
    volume = trends.trend(rollup, SIGNALS[0].name, width)
    notes = visit.reader.notes(subreddit)
    timeline = Timeline.of(volume, width, scope, notes)

    st.html(markup.figures(_figure(scope, rollup, measure) for measure in MEASURES))
    _responsiveness(rollup, volume, timeline)
    _signals(visit, rollup, timeline)
    _abuse(visit, rollup, timeline)
    panels = [*st.columns(2, border=True), *st.columns(2, border=True)]
    with panels[0]:
        _single_tag(visit, rollup, timeline)
    with panels[1]:
        _movers(visit, rollup, timeline)
    with panels[2]:
        _removals(visit, timeline)
    with panels[3]:
        marks.form(subreddit, notes)
    st.caption(
        "Tags are given by a model, and some are wrong. Precision and recall are "
        "from model-labelled dev comments. Click a point for its comments."
    )
    controls.command(visit, scope.command("export", "comments.csv", *scope.community_flags))


def _figure(scope: Scope, rollup: pd.DataFrame, measure: str) -> Figure:
    value, number = "–", ".1%" if trends.is_share(measure) else ".2f"
    note = "no comment was checked" if measure == ABUSE else "no comment could be scored"
    for row in trends.overall(rollup, measure).to_dict("records"):
        value = format(row["value"], number)
        interval = f"95% interval {row['low']:{number}} to {row['high']:{number}}"
        note = "too few threads for an interval" if pd.isna(row["low"]) else interval
    return Figure(MEASURES[measure], value, note, scope.counted_in(measure), COLOURS[measure])


def _caveats(visit: Visit, scope: Scope) -> None:
    def spell(gap: Gap) -> str:
        start = f"{gap.started_at:%d %b %Y %H:%M} to" if gap.started_at else "before"
        return f"{start} {gap.ended_at:%d %b %Y %H:%M}"

    search, (subreddit,) = scope.search, scope.search.subreddits
    if carried := visit.totals["carried"][subreddit]:
        st.caption(
            f"{counted(carried, 'comment')} of this community had no text left for this model, "
            "and kept an earlier model's tags. A step in a line may be the change of model."
        )
    if foreign := visit.comments.in_other_languages(visit.scope.search):
        st.caption(f"Left out: {counted(foreign, 'comment')} in a language that the model lacks.")
    if gaps := [
        gap
        for gap in visit.reader.gaps(subreddit)
        if gap.ended_at > (search.since or UNKNOWN_TIME)
        and not (search.before and gap.started_at and gap.started_at >= search.before)
    ]:
        st.warning(
            f"Collection has {counted(len(gaps), 'gap')} in this period, where the charts rest on "
            f"fewer comments than were written. Latest: {'; '.join(map(spell, gaps[-3:]))} (UTC)."
        )


def _responsiveness(rollup: pd.DataFrame, volume: pd.DataFrame, timeline: Timeline) -> None:
    raw = trends.trend(rollup, RESPONSIVENESS, timeline.width)
    with st.container(border=True, gap="xsmall"):
        st.markdown("**Do replies take up what they answer?**")
        st.caption(
            "Responsiveness runs from 0 (ignores its parent) to 1 (takes up its main point). "
            "The dashed line holds the replies' length at this period's usual mix. "
            "A low score is not a warning: jokes score low too."
        )
        if raw.empty:
            st.info(
                "No comment here has a known parent, so none is scored. "
                "Replay the submissions' dump too."
            )
        else:
            standardised = trends.trend(rollup, STANDARDISED, timeline.width)
            vega.show(charts.responsiveness(raw, standardised, timeline))
        vega.show(charts.bars(volume, timeline, timeline.urls(volume)))
        st.caption(f"Grey bars count comments for each {timeline.width}. {_interval_note(raw)}")


def _interval_note(points: pd.DataFrame) -> str:
    unsupported = points["low"].isna().sum()
    shaded = "Shading is a 95% interval, clustered by thread. " * bool(unsupported < len(points))
    hollow = (
        f"Hollow points ({unsupported:,} of {len(points):,}) have no interval: they rest on fewer "
        f"than {MIN_EFFECTIVE_THREADS} effective threads, so one thread can move them."
    )
    return shaded + hollow * bool(unsupported)


def _abuse(visit: Visit, rollup: pd.DataFrame, timeline: Timeline) -> None:
    with st.container(border=True, gap="xsmall"):
        st.markdown("**How many comments are abusive?**")
        if not (checked := rollup["abuse_checked"].sum()):
            st.info(
                "That is unknown: no comment here was checked for abuse. "
                "Run `rejoinder retag` with a model that checks, such as the shipped one."
            )
            return
        points = trends.trend(rollup, ABUSE, timeline.width)
        vega.show(charts.share(points, timeline, ABUSE, 8))
        kinds = "; ".join(f"{ABUSE_LABELS[k].lower()}: {rollup[k].sum():,}" for k in ABUSE_KINDS)
        st.caption(
            f"Of {counted(checked, 'comment')} checked, flagged as {kinds}. "
            f"{visit.card.describe(ABUSE)}"
        )


def _signals(visit: Visit, rollup: pd.DataFrame, timeline: Timeline) -> None:
    for column, signal in zip(st.columns(len(SIGNALS), border=True), SIGNALS, strict=True):
        tags = ", ".join(labels(signal.tags))
        column.markdown(f"**{signal.label}**", help=f"The share of comments tagged: {tags}.")
        points = trends.trend(rollup, signal.name, timeline.width)
        with column:
            vega.show(charts.share(points, timeline, signal.name, 3))
        caveat = " Jokes that leave the subject count too." * ("NegTransformation" in signal.tags)
        column.caption(visit.card.describe(signal.name) + caveat)


def _single_tag(visit: Visit, rollup: pd.DataFrame, timeline: Timeline) -> None:
    tags = {tag: chips.spell(visit.card, tag) for tag in TAG_NAMES}
    tag = controls.select(visit, "Share of comments with a tag", "tag", tags)
    points = trends.trend(rollup, tag, timeline.width)
    vega.show(charts.share(points, timeline, tag, 5))
    st.caption(f"{TAGS[tag].definition} {visit.card.describe(tag)}")


def _movers(visit: Visit, rollup: pd.DataFrame, timeline: Timeline) -> None:
    measure = controls.select(visit, "Threads that moved the line", "moved", MEASURES)
    movers = trends.movers(rollup, measure, timeline.width).head(_MOVERS_SHOWN)
    titles = visit.titles(movers["thread_id"])
    rows = (
        (
            Link(visit.scope.url("thread", thread=thread_id, colour=measure), titles[thread_id]),
            when,
            format(pull, "+.1%" if trends.is_share(measure) else "+.3f"),
        )
        for thread_id, when, pull in zip(
            movers["thread_id"], timeline.label(movers["start"]), movers["pull"], strict=True
        )
    )
    st.html(markup.table(("Thread", "When", "Pull on its point"), rows))


def _removals(visit: Visit, timeline: Timeline) -> None:
    st.markdown("**Removed by moderators or the site**")
    removed = visit.comments.removals(timeline.scope.search)
    if removed.empty:
        st.caption("No removal has been seen in this period.")
        return
    points = trends.counts(removed, timeline.width)
    urls = timeline.urls(points, is_removed=True)
    vega.show(charts.bars(points, timeline, urls, labels=True))
    st.caption(
        f"{counted(len(removed), 'comment')}, by when they were written. One that was removed "
        "before it was collected has no tags, so stricter moderation can look like calmer talk."
    )
