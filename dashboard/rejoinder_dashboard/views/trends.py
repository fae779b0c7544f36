"""Trends: how one subreddit's discussions change over time."""

from datetime import UTC, datetime, time

import pandas as pd
import streamlit as st

from rejoinder import trends
from rejoinder.domain.abuse import ABUSE_KINDS, ABUSE_LABELS
from rejoinder.domain.post import Gap
from rejoinder.domain.tags import SIGNALS, TAG_NAMES, TAGS, labels
from rejoinder.search import ABUSE
from rejoinder.store.reader import Reader
from rejoinder.trends import MIN_EFFECTIVE_THREADS, RESPONSIVENESS, STANDARDISED
from rejoinder.wording import counted
from rejoinder_dashboard.charts import timeline as charts
from rejoinder_dashboard.charts.timeline import Timeline
from rejoinder_dashboard.components import markup
from rejoinder_dashboard.components.markup import Link
from rejoinder_dashboard.frame import Shown, live_page, save, titles_of
from rejoinder_dashboard.palette import COLOURS
from rejoinder_dashboard.scope import choose, choose_scope, spell_tag

_LABELS = {RESPONSIVENESS: "Responsiveness", ABUSE: "Abuse"}
_LABELS |= {signal.name: signal.label for signal in SIGNALS}
_MOVERS_SHOWN = 6


@live_page
def page(shown: Shown) -> None:
    title, boxes, last_box = st.columns([4, 5, 2])
    with boxes:
        scope = choose_scope(shown)
    with last_box:
        width = choose("A point for each", "width", ["automatic", *trends.WIDTHS], str.capitalize)

    reader, (subreddit,) = shown.reader, scope.subreddits
    rollup = reader.rollup(subreddit, scope.since, shown.version, scope.before)
    if rollup.empty:
        st.info("No comment has a time in this period. Choose another, or see Thread or Search.")
        return
    # Notes come and go inside containers that stay, or all below them would be drawn anew.
    with st.container():
        if st.session_state["period"] == "automatic":
            everything, rollup = rollup, trends.without_stragglers(rollup)
            if left_out := everything["comments"].sum() - rollup["comments"].sum():
                st.caption(
                    f"Left out: {counted(left_out, 'much older comment')}. All time shows them."
                )
        if carried := shown.subreddits["carried"][subreddit]:
            st.caption(
                f"{counted(carried, 'comment')} of this community had no text left for this model, "
                "and kept an earlier model's tags. A step in a line may be the change of model."
            )
        if foreign := shown.comments.in_other_languages(scope):
            st.caption(
                f"Left out: {counted(foreign, 'comment')} in a language that the model lacks."
            )
        _gaps(reader.gaps(subreddit), rollup["hour"].min())
    if width == "automatic":
        width = trends.choose_width(rollup)
    volume = trends.trend(rollup, SIGNALS[0].name, width)
    notes = reader.notes(subreddit)
    timeline = Timeline.of(volume, width, scope, notes)

    size = f"{counted(rollup['comments'].sum(), 'comment')} in "
    size += counted(rollup["thread_id"].nunique(), "thread")
    dates = f"{rollup['hour'].min():%d %b %Y} to {rollup['hour'].max():%d %b %Y}, UTC"
    title.html(markup.heading(subreddit, f"{size} · {dates}"))
    st.html(markup.figures(_figure(rollup, measure) for measure in _LABELS))
    _responsiveness(rollup, volume, timeline)
    _abuse(shown, rollup, timeline)
    _signals(shown, rollup, timeline)
    panels = [*st.columns(2, border=True), *st.columns(2, border=True)]
    with panels[0]:
        _single_tag(shown, rollup, timeline)
    with panels[1]:
        _movers(reader, subreddit, rollup, timeline)
    with panels[2]:
        _removals(shown, timeline)
    with panels[3]:
        _notes(subreddit, notes)
    st.caption(
        f"Tags are given by model {shown.version}, and some are wrong. Precision and recall are "
        "from model-labelled dev comments. Click a point for its comments."
    )


def _number(measure: str) -> str:
    return {RESPONSIVENESS: ".2f", ABUSE: ".1%"}.get(measure, ".0%")


def _figure(rollup: pd.DataFrame, measure: str) -> tuple[str, str, str, str]:
    value, number = "–", _number(measure)
    note = "no comment was checked" if measure == ABUSE else "no comment could be scored"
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
            "Responsiveness runs from 0 (ignores its parent) to 1 (takes up its main point). "
            "The dashed line holds the replies' length at this community's usual mix. "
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
        st.altair_chart(charts.bars(volume, timeline, timeline.urls(volume)), width="stretch")
        st.caption(f"Grey bars count comments for each {timeline.width}. {_interval_note(raw)}")


def _interval_note(points: pd.DataFrame) -> str:
    unsupported = points["low"].isna().sum()
    shaded = "Shading is a 95% interval, clustered by thread. " * bool(unsupported < len(points))
    hollow = (
        f"Hollow points ({unsupported:,} of {len(points):,}) have no interval: they rest on fewer "
        f"than {MIN_EFFECTIVE_THREADS} effective threads, so one thread can move them."
    )
    return shaded + hollow * bool(unsupported)


def _abuse(shown: Shown, rollup: pd.DataFrame, timeline: Timeline) -> None:
    with st.container(border=True, gap="xsmall"):
        st.markdown("**How many comments are abusive?**")
        if not (checked := rollup["abuse_checked"].sum()):
            st.info(
                "That is unknown: no comment here was checked for abuse. "
                "Run `rejoinder retag` with a model that checks, such as the shipped one."
            )
            return
        points = trends.trend(rollup, ABUSE, timeline.width)
        st.altair_chart(charts.share(points, timeline, ABUSE, 8), width="stretch")
        kinds = "; ".join(f"{ABUSE_LABELS[k].lower()}: {rollup[k].sum():,}" for k in ABUSE_KINDS)
        st.caption(
            f"Of {counted(checked, 'comment')} checked, flagged as {kinds}. "
            f"{shown.card.describe(ABUSE)}"
        )


def _signals(shown: Shown, rollup: pd.DataFrame, timeline: Timeline) -> None:
    for column, signal in zip(st.columns(len(SIGNALS), border=True), SIGNALS, strict=True):
        tags = ", ".join(labels(signal.tags))
        column.markdown(f"**{signal.label}**", help=f"The share of comments tagged: {tags}.")
        points = trends.trend(rollup, signal.name, timeline.width)
        column.altair_chart(charts.share(points, timeline, signal.name, 3), width="stretch")
        caveat = " Jokes that leave the subject count too." * ("NegTransformation" in signal.tags)
        column.caption(shown.card.describe(signal.name) + caveat)


def _single_tag(shown: Shown, rollup: pd.DataFrame, timeline: Timeline) -> None:
    tag = choose(
        "Share of comments with a tag", "tag", TAG_NAMES, lambda t: spell_tag(shown.card, t)
    )
    points = trends.trend(rollup, tag, timeline.width)
    st.altair_chart(charts.share(points, timeline, tag, 5), width="stretch")
    st.caption(f"{TAGS[tag].definition} {shown.card.describe(tag)}")


def _movers(reader: Reader, subreddit: str, rollup: pd.DataFrame, timeline: Timeline) -> None:
    measure = choose("Threads that moved the line", "moved", list(_LABELS), _LABELS.__getitem__)
    movers = trends.movers(rollup, measure, timeline.width).head(_MOVERS_SHOWN)
    titles = titles_of(reader, list(movers["thread_id"]))
    number = _number(measure)
    rows = (
        (
            Link(
                "thread",
                {"subreddit": subreddit, "thread": row["thread_id"]},
                titles[row["thread_id"]],
            ),
            row["when"],
            f"{row['comments']:,}",
            f"{row['pull']:+{number}}",
        )
        for row in movers.assign(when=timeline.label(movers["start"])).to_dict("records")
    )
    st.html(markup.table(("Thread", "When", "Comments", "Pull on its point"), rows))


def _removals(shown: Shown, timeline: Timeline) -> None:
    st.markdown("**Removed by moderators or the site**")
    removed = shown.comments.removals(timeline.scope)
    if removed.empty:
        st.caption("No removal has been seen in this period.")
        return
    points = trends.counts(removed, timeline.width)
    urls = timeline.urls(points, is_removed=True)
    st.altair_chart(charts.bars(points, timeline, urls, labels=True), width="stretch")
    st.caption(
        f"{counted(len(removed), 'comment')}, by when they were written. One that was removed "
        "before it was collected has no tags, so stricter moderation can look like calmer talk."
    )


def _notes(subreddit: str, notes: pd.DataFrame) -> None:
    def mark() -> None:
        day, text = st.session_state["note_day"], st.session_state["note_text"]
        if day and text.strip():
            save(
                lambda feedback: feedback.mark(subreddit, datetime.combine(day, time(), UTC), text)
            )

    def unmark(at: datetime, text: str) -> None:
        save(lambda feedback: feedback.unmark(subreddit, at, text))

    st.markdown("**Mark a date on the charts**")
    with (
        st.form("note", border=False, clear_on_submit=True),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        st.date_input("Date (UTC)", None, "2005-01-01", key="note_day", format="YYYY-MM-DD")
        st.text_input("What happened", key="note_text", max_chars=80, placeholder="A new rule")
        st.form_submit_button("Mark", on_click=mark)
    for at, text in zip(notes["at"], notes["text"], strict=True):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.html(markup.quiet(f"{at:%d %b %Y}: {text}"))
            st.button("Remove", key=f"note {at}", on_click=unmark, args=[at, text], type="tertiary")
