"""Back-test: the alerts that a threshold would have given."""

from datetime import timedelta

import pandas as pd
import streamlit as st

from rejoinder import trends
from rejoinder.analysis.backtest import JUDGED_HEADER
from rejoinder.domain.alerts import label
from rejoinder.domain.post import UNKNOWN_TIME
from rejoinder.wording import counted, when
from rejoinder_dashboard.address import spell_moment
from rejoinder_dashboard.charts import vega
from rejoinder_dashboard.charts.timeline import Timeline, bars
from rejoinder_dashboard.components import controls, markup, posts
from rejoinder_dashboard.components.markup import Link
from rejoinder_dashboard.visit import Visit, save, show_failure

_A_PAGE = 100


def draw(visit: Visit) -> None:
    controls.heading(visit, "Back-test a threshold", "The alerts that it would have given")
    with controls.row():
        controls.scope(visit)
    scope, threshold = visit.scope, _choose_threshold(visit)
    found = visit.comments.backtest(scope.search, threshold)
    st.markdown(f"**{found.summary}**")
    st.html(markup.table(JUDGED_HEADER, (judged.cells for judged in found.judged)))
    st.caption(
        "How moderators marked these branches when they were real alerts. A missed one was marked "
        "Handled, and would not have opened here. The threshold has no bearing on abuse."
    )
    if len(dated := found.alerts[found.alerts["created_at"] != UNKNOWN_TIME]):
        days = trends.counts(dated, "day")
        urls = [visit.here(day=spell_moment(start)) for start in days["start"]]
        chart = bars(days, Timeline.of(days, "day", scope), urls, labels=True)
        vega.show(chart)
    if len(found.alerts):
        _list(visit, found.alerts)
    flags = [] if threshold is None else ["--threshold", str(threshold)]
    controls.command(visit, scope.command("backtest", *flags, *scope.community_flags))


def _list(visit: Visit, alerts: pd.DataFrame) -> None:
    heading = markup.subheading(counted(len(alerts), "alert"), "the latest first")
    # A day picks from these alerts. As a period of its own, it would open branches again.
    if day := visit.address.moment("day"):
        alerts = alerts[alerts["created_at"].between(day, day + timedelta(days=1), "left")]
        words = f"{counted(len(alerts), 'alert')} on {day:%d %b %Y}"
        heading = markup.subheading(words, Link(visit.here(day=None), "Show every day's"))
    part, pager = controls.pages(visit, "Alerts", len(alerts), _A_PAGE)
    latest = alerts[::-1][part].to_dict("records")
    titles = visit.titles(row["thread_id"] for row in latest)
    rows = (
        (
            Link(posts.in_its_branch(visit, row), titles[row["thread_id"]]),
            row["subreddit"],
            when(row["created_at"]),
            label(row["abuse"]),
            "" if row["risk"] is None else f"{row['risk']:.2f}",
            (row["marked"] or "").capitalize(),
        )
        for row in latest
    )
    header = ("Thread", "Community", "Opened", "Kind", "Risk", "Marked")
    st.html(heading + markup.table(header, rows) + pager)


def _choose_threshold(visit: Visit) -> float | None:
    model = visit.scope.model
    own, in_use = visit.card.alert_threshold, visit.reader.alert_threshold(model)
    if in_use is None:
        st.info("This model has no forecaster. Run `rejoinder retag` to use the shipped one.")
        return None

    def use(threshold: float | None) -> None:
        save("threshold", lambda feedback: feedback.choose_threshold(model, threshold))

    tried = visit.address.number("threshold", in_use, min(in_use, 0.01), 1)
    visit.address.pin("threshold", str(tried))
    change = controls.bind("threshold", max(tried, 0.01))
    st.slider("Threshold", 0.01, 1.0, step=0.01, key="threshold", on_change=change)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(
            f"Use {tried:g} from now on", on_click=use, args=[tried], disabled=tried == in_use
        )
        st.button("Use the model's own", on_click=use, args=[None], disabled=own == in_use)
        st.caption(f"{in_use:g} is in use, for every community. The model's own is {own:g}.")
    show_failure("threshold")
    return tried
