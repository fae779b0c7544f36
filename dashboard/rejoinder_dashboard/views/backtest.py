"""Back-test: the alerts that a threshold would have given."""

from dataclasses import replace

import streamlit as st

from rejoinder import trends
from rejoinder.domain.post import bare_id
from rejoinder_dashboard import markup
from rejoinder_dashboard.charts.timeline import Timeline, bars
from rejoinder_dashboard.choices import as_parameters, choose_scope
from rejoinder_dashboard.frame import Shown, still_page, titles_of
from rejoinder_dashboard.markup import Link

_LISTED = 100


@still_page
def page(shown: Shown) -> None:
    st.html(
        markup.heading("Back-test a threshold", "How many alerts would it have given, and which?")
    )
    if (in_use := shown.card.alert_threshold) is None:
        st.info("This model has no forecaster. Run `rejoinder retag` to use the shipped one.")
        return
    scope = choose_scope(shown, any_subreddit=True)
    threshold = st.slider(
        "Threshold", 0.01, 1.0, max(in_use, 0.01), 0.01, key="threshold", bind="query-params"
    )
    found = shown.comments.backtest(scope, threshold)
    st.markdown(f"**{found.summary}**")
    st.caption(
        f"{in_use:g} is in use. To change it to the slider's, start `watch` or the workers with "
        f"`REJOINDER_ALERT_THRESHOLD={threshold:g}`."
    )
    if found.alerts.empty:
        return

    days = trends.counts(found.alerts, "day")
    urls = [
        markup.address(
            "backtest",
            as_parameters(replace(scope, since=start, before=end))
            | {"threshold": f"{threshold:g}"},
        )
        for start, end in zip(days["start"], days["end"], strict=True)
    ]
    st.altair_chart(bars(days, Timeline.of(days, "day", scope), urls, labels=True), width="stretch")
    latest = found.alerts.tail(_LISTED)[::-1].to_dict("records")
    titles = titles_of(shown.reader, [row["thread_id"] for row in latest])
    rows = []
    for row in latest:
        place = {"subreddit": row["subreddit"], "thread": row["thread_id"]}
        place |= {"branch": bare_id(row["branch"]), "comment": bare_id(row["name"])}
        opened = f"{row['created_at']:%d %b %Y, %H:%M}"
        rows.append(
            (
                Link("thread", place, titles[row["thread_id"]]),
                f"r/{row['subreddit']}",
                opened,
                f"{row['risk']:.2f}",
            )
        )
    st.html(
        markup.table((f"The latest, up to {_LISTED}", "Subreddit", "Opened (UTC)", "Risk"), rows)
    )
