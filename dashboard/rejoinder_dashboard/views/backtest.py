"""Back-test: the alerts that a threshold would have given."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from rejoinder import trends
from rejoinder.analysis.backtest import JUDGED_HEADER
from rejoinder.domain.alerts import label
from rejoinder.domain.post import UNKNOWN_TIME, bare_id
from rejoinder.search import Search
from rejoinder.wording import when
from rejoinder_dashboard.charts.timeline import Timeline, bars
from rejoinder_dashboard.components import markup
from rejoinder_dashboard.components.markup import Link
from rejoinder_dashboard.frame import Shown, save, still_page, titles_of
from rejoinder_dashboard.scope import as_parameters, choose_scope

_LISTED = 100


@still_page
def page(shown: Shown) -> None:
    st.html(
        markup.heading(
            "Back-test a threshold",
            "How many alerts would it have given, and how were they judged?",
        )
    )
    scope = choose_scope(shown, any_subreddit=True)
    found = shown.comments.backtest(scope, threshold := _choose_threshold(shown))
    st.markdown(f"**{found.summary}**")
    st.html(markup.table(JUDGED_HEADER, (judged.cells for judged in found.judged)))
    st.caption(
        "How moderators marked these branches when they were real alerts. A missed one was marked "
        "Handled, and would not have opened here. The threshold has no bearing on abuse."
    )
    if found.alerts.empty:
        return

    if len(dated := found.alerts[found.alerts["created_at"] != UNKNOWN_TIME]):
        _by_day(dated, scope, threshold)
    latest = found.alerts.tail(_LISTED)[::-1].to_dict("records")
    titles = titles_of(shown.reader, [row["thread_id"] for row in latest])
    rows = []
    for row in latest:
        place = {"subreddit": row["subreddit"], "thread": row["thread_id"]}
        place |= {"branch": bare_id(row["branch"]), "comment": bare_id(row["name"])}
        rows.append(
            (
                Link("thread", place, titles[row["thread_id"]]),
                row["subreddit"],
                when(row["created_at"]),
                label(row["abuse"]),
                "" if row["risk"] is None else f"{row['risk']:.2f}",
                (row["marked"] or "").capitalize(),
            )
        )
    header = (f"The latest, up to {_LISTED}", "Community", "Opened", "Kind", "Risk", "Marked")
    st.html(markup.table(header, rows))


def _choose_threshold(shown: Shown) -> float | None:
    own, in_use = shown.card.alert_threshold, shown.reader.alert_threshold(shown.version)
    if in_use is None:
        st.info("This model has no forecaster. Run `rejoinder retag` to use the shipped one.")
        return None

    def use(threshold: float | None) -> None:
        save(lambda feedback: feedback.choose_threshold(shown.version, threshold))

    tried = st.slider(
        "Threshold", 0.01, 1.0, max(in_use, 0.01), 0.01, key="threshold", bind="query-params"
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(f"{in_use:g} is in use, for every community. The model's own is {own:g}.")
        st.button(
            f"Use {tried:g} from now on", on_click=use, args=[tried], disabled=tried == in_use
        )
        st.button("Use the model's own", on_click=use, args=[None], disabled=own == in_use)
    return tried


def _by_day(alerts: pd.DataFrame, scope: Search, threshold: float | None) -> None:
    days = trends.counts(alerts, "day")
    urls = [
        markup.address(
            "backtest",
            as_parameters(replace(scope, since=start, before=end))
            | ({"threshold": f"{threshold:g}"} if threshold else {}),
        )
        for start, end in zip(days["start"], days["end"], strict=True)
    ]
    st.altair_chart(bars(days, Timeline.of(days, "day", scope), urls, labels=True), width="stretch")
